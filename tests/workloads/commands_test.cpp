#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/scratch.hpp"
#include "tests/workloads/fixtures.hpp"
#include "workloads/commands/export.hpp"
#include "workloads/commands/train.hpp"
#include "workloads/training/evaluation.hpp"
#include "workloads/weights_file.hpp"

namespace fxsim::workloads {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr int kTestImages = 40;

/// A folder with striped images under data/, in which programs run.
class Workspace : public test::Scratch {
 public:
  Workspace() { test::write_stripes(*this / "data", 300, kTestImages); }

  [[nodiscard]] int status_of(std::string_view program, std::string_view arguments) const {
    const std::string command =
        fmt::format("cd '{}' && '{}' {} >out 2>err", (*this / "").string(), program, arguments);
    const int status = std::system(command.c_str());
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  [[nodiscard]] std::string errors() const {
    std::ifstream file(*this / "err");
    return {std::istreambuf_iterator<char>(file), {}};
  }

  [[nodiscard]] Json json_of(std::string_view program, const std::string& arguments) const {
    const int status = status_of(program, arguments + " --json");
    INFO(errors());
    REQUIRE(status == 0);
    return read_json(*this / "out");
  }

  /// Saves the model as w.safetensors, and returns the request that exports it to t.json.
  ExportRequest export_request(const Model& model) {
    StagedFile file(*this / "w.safetensors");
    write_weights(file.stream(),
                  {.model = model.network.name(), .numerics = model.numerics, .v_max = model.v_max}, model);
    file.commit();
    return {{model.network.name(), *this / "data", *this / "t.json", {}}, *this / "w.safetensors", {}};
  }
};

}  // namespace

TEST_CASE("the simulator computes what training computed") {
  const std::string name = GENERATE("lyapunov-vit", "lyapunov-resnet");
  CAPTURE(name);
  const Workspace work;
  const Json trained = work.json_of(
      FXQUANT_PROGRAM, "train " + name + " --data data -o w.safetensors --projection after --batch-size 20 " +
                           (name == "lyapunov-vit" ? "--epochs 2" : "--epochs 4 --learning-rate 0.005"));
  CHECK(trained.at("accuracy") > 0.9);

  Model model = test::uniform_model({.projection = Projection::after}, 0, name);
  const WeightsFile file = read_weights(work / "w.safetensors", model.network);
  // With no flags, export must remember the training's. The others are post-training quantization.
  const std::vector<std::pair<std::string, Numerics>> variants = {
      {"", model.numerics},
      {"--bits 16 --weight-bits 6 --score-headroom 2 --overflow saturate --projection before",
       {.bits = 16, .weight_bits = 6, .score_headroom = 2, .overflow = fixed::Overflow::saturate}},
  };
  for (const auto& [flags, numerics] : variants) {
    model = test::uniform_model(numerics, 0, name);
    model.weights = file.weights;
    model.v_max = file.record.v_max;
    const Evaluation expected = evaluate(model, Arithmetic::fixed_point,
                                         test::striped_samples(kTestImages, 2, model.network.task()), 1);

    std::ignore =
        work.json_of(FXQUANT_PROGRAM,
                     fmt::format("export {} --data data --weights w.safetensors -o t.json {}", name, flags));
    const Json run = work.json_of(FXSIM_PROGRAM, "run t.json --outputs");
    CHECK(run.at("accuracy") == Approx(expected.tally.accuracy()));
    CHECK(run.at("writebacks") == expected.tally.writebacks);
    const auto levels = run.at("outputs").at("logits").get<std::vector<int>>();
    REQUIRE(levels.size() == expected.outputs.size());
    double worst = 0;
    for (std::size_t i = 0; i < levels.size(); ++i) {
      worst =
          std::max(worst, std::abs(levels[i] - std::ldexp(double{expected.outputs[i]}, numerics.bits - 3)));
    }
    // Float and integer LayerNorm, softmax and GELU differ in a last bit now and then, and that spreads.
    CHECK(worst <= 8);
  }
}

TEST_CASE("every layer of every model is projected, whatever the shape of its state") {
  const auto [name, layers] = GENERATE(
      table<std::string, int>({{"lyapunov-vit", 4}, {"lyapunov-vit-12", 12}, {"lyapunov-resnet", 4}}));
  CAPTURE(name);
  Workspace work;
  // Every update is then positive, so each layer would add energy.
  Model model =
      test::uniform_model({.bits = 16, .int_bits = 8, .overflow = fixed::Overflow::saturate}, 0.02F, name);
  model.v_max = 0.004;
  ExportRequest request = work.export_request(model);
  const auto states_above_the_cap = [&] {
    run_export(request);
    const Json states = work.json_of(FXSIM_PROGRAM, "run t.json").at("hidden_states");
    return std::count_if(states.begin(), states.end(), [&](const Json& state) {
      return state.at("tensor").get<std::string>().ends_with(".state") &&
             state.at("max_energy") > model.v_max;
    });
  };
  CHECK(states_above_the_cap() == 0);
  request.settings["projection"] = "off";
  CHECK(states_above_the_cap() == layers);
}

TEST_CASE("the weights that we ship export with no flags but their name") {
  Workspace work;
  ExportRequest request = work.export_request(test::uniform_model({}, 0));
  request.weights = test::project_file("workloads/weights/lyapunov-vit-fashion-mnist.safetensors");
  request.samples = 3;
  run_export(request);
  const Json trace = read_json(work / "t.json");
  CHECK(trace.at("samples") == 3);
  for (const Json& op : trace.at("ops")) CHECK(op.at("overflow") == "wrap");
  const auto is_state = [](const Json& tensor) { return tensor.value("hidden_state", false); };
  CHECK(std::count_if(trace.at("tensors").begin(), trace.at("tensors").end(), is_state) == 5);
}

TEST_CASE("export calibrates on the training split or on --calibration, never on the test split") {
  Workspace work;
  Model model = test::uniform_model({.projection = Projection::off}, 0);
  model.weights.at("embed.weight").assign(49 * 64, 1.0F / 49);
  ExportRequest request = work.export_request(model);
  request.settings["projection"] = "before";
  const auto exported_v_max = [&] {
    run_export(request);
    const Json ops = read_json(work / "t.json").at("ops");
    return std::find_if(ops.begin(), ops.end(), [](const Json& op) { return op.contains("v_max"); })
        ->value("v_max", 0.0);
  };

  // The training images are all 0.2, so the first state is too.
  work.write("data/train-images-idx3-ubyte", test::idx_bytes({300, 28, 28}, std::string(300 * 784, 51)));
  CHECK(exported_v_max() == Approx(1.2 * 0.04).epsilon(1e-4));

  fs::create_directory(work / "other");
  for (const char* name : {"train-images-idx3-ubyte", "train-labels-idx1-ubyte"}) {
    fs::rename(work / "data" / name, work / "other" / name);
  }
  CHECK_THROWS_WITH(exported_v_max(), Contains("give --calibration"));
  request.calibration = work / "other";
  CHECK(exported_v_max() == Approx(1.2 * 0.04).epsilon(1e-4));
}

TEST_CASE("export refuses weights that are missing or broken, and writes nothing") {
  Workspace work;
  Model model = test::uniform_model({}, 0.1F);
  ExportRequest request = work.export_request(model);
  SECTION("none") {
    request.weights.clear();
    CHECK_THROWS_WITH(run_export(request), Contains("give --weights"));
  }
  SECTION("a NaN") {
    model.weights.at("layer2.key.weight")[77] = NAN;
    CHECK_THROWS_WITH(run_export(work.export_request(model)),
                      Contains("w.safetensors") && Contains("layer2.key.weight") && Contains("element 77"));
  }
  SECTION("cut short") {
    fs::resize_file(request.weights, fs::file_size(request.weights) / 2);
    CHECK_THROWS_WITH(run_export(request), Contains("w.safetensors"));
  }
  SECTION("the output would replace them") {
    request.output = request.weights;
    CHECK_THROWS_WITH(run_export(request), Contains("would overwrite it"));
  }
  CHECK_FALSE(fs::exists(work / "t.json"));
}

TEST_CASE("train finds a bad setting or an unwritable output before it trains") {
  Workspace work;
  const auto training = [&](const std::string& model, std::map<std::string, std::string> settings) {
    run_train({{model, work / "data", work / "w.safetensors", std::move(settings)}});
  };
  CHECK_THROWS_WITH(training("lyapunov_vit", {}), Contains("lyapunov-vit"));
  CHECK_THROWS_WITH(training("lyapunov-vit", {{"bits", "17"}}), Contains("--bits") && Contains("4 to 16"));
  CHECK_THROWS_WITH(training("lyapunov-vit", {{"learning_rate", "fast"}}), Contains("--learning-rate"));
  CHECK_THROWS_WITH(training("lyapunov-vit", {{"learning_rate", ".5"}, {"bits", "4"}, {"int_bits", "5"}}),
                    Contains("--int-bits is 5"));

  work.write("file", "a file, not a folder");
  CHECK(work.status_of(FXQUANT_PROGRAM, "train lyapunov-vit --data data -o file/w.safetensors") == 2);
  CHECK_THAT(work.errors(), Contains("file/w.safetensors") && !Contains("epoch"));
}

}  // namespace fxsim::workloads
