#include <catch2/catch.hpp>
#include <map>
#include <set>

#include "tests/scratch.hpp"
#include "tests/workloads/fixtures.hpp"
#include "workloads/data/sequences.hpp"
#include "workloads/stored_values.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using Floats = std::vector<float>;
using Labels = std::vector<std::int32_t>;

fs::path fixture(const std::string& name) {
  return test::project_file("tests/workloads/spiking_data/" + name);
}

Floats expected(const std::string& key) {
  const traces::SafetensorsFile file(fixture("expected.safetensors"));
  return finite_values(file.at(key), file.at(key).count, 0);
}

/// Every sample's frames and labels, one after another.
struct Contents {
  Floats frames;
  Labels labels;
};

Contents contents(const fs::path& path, const SequenceSelection& selection) {
  const Sequences data = SequenceSet(path).read(selection);
  const std::size_t size = data.steps * selection.extent.count();
  const std::size_t positions = data.label_positions();
  Contents all{Floats(data.count * size, -9), Labels(data.count * positions, -9)};
  for (std::size_t sample = 0; sample < data.count; ++sample) {
    data.read(sample, std::span(all.frames).subspan(sample * size, size));
    data.read_labels(sample, std::span(all.labels).subspan(sample * positions, positions));
  }
  return all;
}

Preprocessing imagenet_statistics() {
  return {.mean = {0.485, 0.456, 0.406}, .deviation = {0.229, 0.224, 0.225}};
}

/// JPEG decoders may differ by three levels of 255.
constexpr double kJpegMargin = 3.01 / 255 / 0.224;

/// Events at one address.
std::string aedat(std::uint32_t address, int count = 1) {
  std::string bytes = "#!AER-DAT2.0\n";
  for (int event = 0; event < count; ++event) {
    for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(address >> shift);
    bytes.append(4, '\0');
  }
  return bytes;
}

SequenceSelection voc_selection() {
  return {.extent = {16, 16, 3},
          .classes = 21,
          .split = Split::test,
          .steps = 1,
          .preprocessing = imagenet_statistics(),
          .label_extent = {16, 16}};
}

}  // namespace

TEST_CASE("ImageNet's val folder is prepared as torchvision does, be an image colour, grey, CMYK or a PNG") {
  SequenceSelection selection{.extent = {8, 8, 3},
                              .classes = 1000,
                              .split = Split::test,
                              .steps = 1,
                              .preprocessing = imagenet_statistics()};
  CHECK_THROWS_WITH(SequenceSet(fixture("imagenet")).read(selection),
                    Contains("colour.JPEG: the image is 20 x 31"));
  selection.preprocessing.resize = {10};
  selection.preprocessing.crop = {8};
  const Contents found = contents(fixture("imagenet"), selection);
  CHECK(found.labels == Labels{0, 1, 2, 3});
  CHECK_THAT(found.frames, Catch::Approx(expected("imagenet")).margin(kJpegMargin));
}

TEST_CASE("the format of images follows from what a pixel can be, and a bad one fails only when it is read") {
  test::Scratch scratch;
  const std::string jpeg = test::read_text(fixture("imagenet/train/n01440764/a.JPEG"));
  scratch.write("0/a.jpg", jpeg);
  scratch.write("0/b.jpg", jpeg.substr(0, jpeg.size() - 20));
  SequenceSelection selection{.extent = {8, 8, 3}, .classes = 1, .steps = 2};
  const auto format = [&](int bits) {
    Sequences data = SequenceSet(scratch / "").read(selection);
    choose_format(data, selection.extent.count(), bits);
    return std::vector{data.frac, data.least, data.greatest};
  };
  CHECK(format(16) == std::vector{8, 0, 255});
  // From -0.485 / 0.229 = -2.118 to (1 - 0.406) / 0.225 = 2.64.
  selection.preprocessing = imagenet_statistics();
  CHECK(format(8) == std::vector{5, -68, 84});
  CHECK_THROWS_WITH(contents(scratch / "", selection),
                    Contains("b.jpg: pixel data") && Contains("truncated"));
  scratch.write("0/c.WebP", "RIFF");
  CHECK_THROWS_WITH(format(8), Contains("c.WebP: only PNG and JPEG"));
}

TEST_CASE("CIFAR10-DVS gives SpikingJelly's frames, resized as torchvision does") {
  SequenceSelection selection{.extent = {128, 128, 2}, .classes = 10, .split = Split::test, .steps = 3};
  Floats counts(3 * selection.extent.count());
  for (const float place : expected("dvs.places")) ++counts[static_cast<std::size_t>(place)];
  CHECK((contents(fixture("dvs"), selection).frames == counts));
  selection.extent = {12, 16, 2};
  CHECK_THAT(contents(fixture("dvs"), selection).frames, Catch::Approx(expected("dvs.resized")).margin(1e-7));
}

TEST_CASE("the last tenth of each class's recordings, in the order of their names, is the test split") {
  test::Scratch scratch;
  // Recording i has i + 1 events, all at the first element of the second channel.
  for (int i = 0; i < 21; ++i) scratch.write(fmt::format("ship/ship_{}.aedat", i), aedat(0x7ffe, i + 1));
  for (int i = 0; i < 10; ++i) scratch.write(fmt::format("cat/cat_{}.AEDAT", i), aedat(0x7ffe, i + 1));
  constexpr std::size_t kPixels = std::size_t{128} * 128;
  SequenceSelection selection{.extent = {1, 1, 2 * kPixels}, .classes = 2, .split = Split::test, .steps = 1};
  const Contents found = contents(scratch / "", selection);
  REQUIRE(found.labels == Labels{0, 1, 1});
  CHECK(Floats{found.frames[kPixels], found.frames[3 * kPixels], found.frames[5 * kPixels]} ==
        Floats{10, 9, 10});
  selection.split = Split::train;
  CHECK(SequenceSet(scratch / "").read(selection).count == 9 + 19);
  selection.limit = 3;
  CHECK(SequenceSet(scratch / "").read(selection).labels == Labels{0, 1, 0});
}

TEST_CASE("a bad AEDAT file is refused with its file, byte and cause") {
  const auto [bytes, message] = GENERATE(table<std::string, std::string>({
      {aedat(0, 2) + "abc", "byte 29: the file ends within an event"},
      {"#!AER-DAT2.0\r\n# cut sh", "byte 22: the file ends with its header"},
      {"#!AER-DAT4.0\r\n12345678", R"(byte 9: the version is "4.0")"},
      {aedat(5 << 22, 2), "from byte 13: 2 of 2 addresses have more than 16 bits"},
  }));
  test::Scratch scratch;
  scratch.write("test/0/a.aedat", bytes);
  CHECK_THROWS_WITH(contents(scratch / "", {{4, 4, 2}, 1, Split::test}), Contains("a.aedat: " + message));
}

TEST_CASE("recordings need two channels, no preprocessing, and enough files to split") {
  CHECK_THROWS_WITH(contents(fixture("dvs"), {{4, 4, 3}, 1, Split::test}), Contains("[2, height, width]"));
  CHECK_THROWS_WITH(contents(fixture("dvs/test"), {{4, 4, 2}, 1, Split::test}), Contains("no class has 10"));
  CHECK_THROWS_WITH(
      contents(fixture("dvs"), {.extent = {4, 4, 2}, .split = Split::test, .preprocessing = {.mean = {1}}}),
      Contains("--mean and --std do not apply"));
}

TEST_CASE("Pascal VOC's images and classes are resized and padded alike") {
  const fs::path path = fixture(GENERATE("", "VOCdevkit", "VOCdevkit/VOC2012"));
  SequenceSelection selection = voc_selection();
  const Contents found = contents(path, selection);
  CHECK_THAT(found.frames, Catch::Approx(expected("voc.inputs")).margin(kJpegMargin));
  CHECK(Floats(found.labels.begin(), found.labels.end()) == expected("voc.labels"));
  selection.label_extent = {8, 4};
  const Labels coarse = contents(path, selection).labels;
  CHECK(Floats(coarse.begin(), coarse.end()) == expected("voc.coarse_labels"));
}

TEST_CASE("Pascal VOC is read as people save it, and its faults are named") {
  test::Scratch scratch;
  fs::copy(fixture("VOCdevkit/VOC2012"), scratch / "", fs::copy_options::recursive);
  SequenceSelection selection = voc_selection();
  const auto labels = [&] { return contents(scratch / "", selection).labels; };
  const std::string list = "ImageSets/Segmentation/val.txt";
  const std::string tall = test::read_text(scratch / "SegmentationClass/tall.png");

  SECTION("letter case, a BOM, CRLF, blank lines and extensions") {
    const Labels plain = labels();
    scratch.write(list, "\uFEFFWide \r\n\r\n tall.jpg\r\n\r\n");
    fs::rename(scratch / "JPEGImages/tall.jpg", scratch / "JPEGImages/TALL.JPEG");
    fs::rename(scratch / "JPEGImages", scratch / "jpegimages");
    fs::rename(scratch / list, scratch / "ImageSets/Segmentation/Val.TXT");
    CHECK(labels() == plain);
  }
  SECTION("the list") {
    scratch.write(list, "wide\n\nround\n");
    CHECK_THROWS_WITH(labels(), Contains(R"(val.txt: line 3: there is no "round.jpg")"));
    scratch.write(list, "\n");
    CHECK_THROWS_WITH(labels(), Contains("val.txt: it names no images"));
    fs::remove(scratch / list);
    CHECK_THROWS_WITH(labels(), Contains("val.txt: is missing"));
  }
  SECTION("an image of classes") {
    const auto [bytes, message] = GENERATE_COPY(table<std::string, std::string>({
        {tall.substr(0, tall.size() - 40), "pixel data: the image is truncated"},
        {"text", "header: not a PNG"},
        {test::read_text(fixture("imagenet/val/n01491361/png.JPEG")), "header: its pixels are colours"},
        {test::read_text(fixture("VOCdevkit/VOC2012/SegmentationClass/wide.png")), "header: it is 15 x 25"},
    }));
    scratch.write("SegmentationClass/tall.png", bytes);
    CHECK_THROWS_WITH(labels(), Contains("tall.png: " + message));
  }
  SECTION("the network") {
    selection.classes = 20;
    CHECK_THROWS_WITH(labels(), Contains("wide.png: row ") && Contains("the class is 20"));
    selection.label_extent = {};
    CHECK_THROWS_WITH(labels(), Contains("a class for each pixel"));
  }
}

TEST_CASE("a synthetic scene is two or three of its split's images, labelled where they are bright") {
  // Image i is a bright pixel of 100 + i above a dim one. Test images have labels 0 to 4, and the others 5
  // to 9.
  test::Scratch scratch;
  constexpr std::uint32_t kCount = 40;
  for (const int first : {0, 5}) {
    std::string pixels;
    std::string labels;
    for (std::uint32_t i = 0; i < kCount; ++i) {
      labels += static_cast<char>(first + i % 5);
      pixels += {static_cast<char>(100 + labels.back()), 31};
    }
    const std::string split = first == 0 ? "t10k" : "train";
    scratch.write(split + "-images-idx3-ubyte", test::idx_bytes({kCount, 2, 1}, pixels));
    scratch.write(split + "-labels-idx1-ubyte", test::idx_bytes({kCount}, labels));
  }
  SequenceSelection selection{
      .extent = {8, 6, 1}, .classes = 11, .split = Split::test, .steps = 1, .label_extent = {8, 6}};
  CHECK_THAT(SequenceSet(scratch / "").read(selection).description, Contains("synthetic"));
  const Contents fine = contents(scratch / "", selection);
  REQUIRE(fine.labels.size() == kCount * selection.extent.count());
  std::map<std::size_t, int> objects;
  for (std::size_t i = 0; i < fine.labels.size(); ++i) {
    const auto pixel = static_cast<int>(fine.frames[i] * 256);
    REQUIRE(fine.labels[i] == (pixel >= 100 ? pixel - 99 : 0));
    if (pixel >= 100) REQUIRE(fine.frames[i + 6] * 256 == 31);
    objects[i / selection.extent.count()] += pixel >= 100 ? 1 : 0;
  }
  std::set<int> counts;
  for (const auto& scene : objects) counts.insert(scene.second);
  CHECK(counts == std::set{2, 3});
  CHECK(std::set(fine.labels.begin(), fine.labels.end()) == std::set{0, 1, 2, 3, 4, 5});

  SECTION("a coarser map takes the pixel under each position's centre, and a limit changes no scene") {
    selection.label_extent = {4, 2};
    selection.limit = 20;
    const Labels coarse = contents(scratch / "", selection).labels;
    for (std::size_t i = 0; i < coarse.size(); ++i)
      REQUIRE(coarse[i] == fine.labels[(i / 2 * 2 + 1) * 6 + i % 2 * 3 + 1]);
  }
  SECTION("training scenes have only training images") {
    selection.split = Split::train;
    const Labels labels = contents(scratch / "", selection).labels;
    CHECK(std::set(labels.begin(), labels.end()) == std::set{0, 6, 7, 8, 9, 10});
  }
  SECTION("the network must have room for the images and their classes") {
    selection.classes = 5;
    CHECK_THROWS_WITH(contents(scratch / "", selection), Contains("6 classes with the background"));
    selection.extent.height = 1;
    CHECK_THROWS_WITH(contents(scratch / "", selection), Contains("an image is [2, 1]"));
  }
}

}  // namespace fxsim::workloads
