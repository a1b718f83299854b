#include "workloads/data/data_set.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.hpp"
#include "workloads/data/class_folders.hpp"
#include "workloads/data/idx.hpp"
#include "workloads/data/tensor_file.hpp"

namespace fxsim::workloads {

DataSet::DataSet(std::filesystem::path path) : path_(std::move(path)) {
  constexpr std::array kReaders = {
      std::pair{&tensor_file_splits, &read_tensor_file},
      std::pair{&idx_splits, &read_idx},
      std::pair{&class_folders_splits, &read_class_folders},
  };
  std::error_code error;
  if (!exists(status(path_, error))) fail("{}: cannot be read: {}", path_.string(), error.message());
  for (const auto& [splits_of, reader] : kReaders) {
    splits_ = splits_of(path_);
    read_ = reader;
    if (!splits_.empty()) return;
  }
  fail(
      "{}: no data found; give a folder of IDX files (such as t10k-images-idx3-ubyte.gz), a folder of class "
      "folders of PNG or JPEG images, or a .safetensors file",
      path_.string());
}

bool DataSet::has(Split split) const { return std::ranges::find(splits_, split) != splits_.end(); }

Samples DataSet::read(Selection selection) const {
  if (has(Split::whole)) selection.split = Split::whole;
  if (!has(selection.split)) {
    fail("{}: has no {}", path_.string(),
         selection.split == Split::train ? "training split (train-* files or a train folder)"
                                         : "test split (t10k-* files or a test folder)");
  }
  Samples samples = read_(path_, selection);
  cut_into_patches(samples, selection.task);
  return samples;
}

}  // namespace fxsim::workloads
