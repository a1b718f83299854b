/// What capacity, bandwidth and buffers do to traffic and stalls.
#include <catch2/catch.hpp>

#include "tests/models/random_case.hpp"

namespace fxsim::models {
namespace {

using energy::Counters;
using energy::kActivation;
using energy::kDram;
using std::uint64_t;
using test::arch_with;
using test::product_shapes;

TEST_CASE("operands that fit are fetched once") {
  const Counters counters = test::run_both(product_shapes(100, 90, 80)).totals;
  CHECK(counters.memories[kDram].element_reads == 100 * 80 + 80 * 90);
  CHECK(counters.memories[kDram].word_reads == (100 * 80 + 80 * 90) / 16);
}

TEST_CASE("where neither operand fits, the smaller one is the one that is fetched again") {
  for (const std::string dataflow : {"os", "ws", "is"}) {
    CAPTURE(dataflow);
    // A buffer holds 256 rows of x, or 256 columns of w.
    const Arch arch = arch_with({"array.dataflow=" + dataflow, "memories.input.kib=64",
                                 "memories.weight.kib=64", "memories.output.kib=1024"});
    const auto reads = [&](uint64_t m, uint64_t n) {
      return test::run_fast(product_shapes(m, n, 128), arch).totals.memories[kDram].element_reads;
    };
    CHECK(reads(512, 1024) == 128 * (512 + 2 * 1024));
    CHECK(reads(1024, 512) == 128 * (512 + 2 * 1024));
    CHECK(reads(256, 4096) == 128 * (256 + 4096));
  }
}

TEST_CASE("a port of half the array's edge doubles the time that the array is fed") {
  const auto run = [](const char* port) {
    return test::run_both(product_shapes(8, 16, 100), arch_with({port, "memories.dram.bits_per_cycle=8"}))
        .totals;
  };
  CHECK(run("memories.input.word_bits=32").cycles == run("memories.input.word_bits=64").cycles + 100);
  CHECK(run("memories.weight.word_bits=32").cycles == run("memories.weight.word_bits=128").cycles + 300);
  CHECK(run("memories.output.word_bits=64").cycles == run("memories.output.word_bits=128").cycles + 8);
  const Counters narrow = run("memories.weight.word_bits=32");
  CHECK(narrow.memories[energy::kWeight].wait_cycles == 300);
  CHECK(narrow.memories[energy::kInput].wait_cycles == 0);
  CHECK(narrow.memories[kDram].transfer_cycles == 8 * 100 + 100 * 16 + 8 * 16);
  CHECK(narrow.latency_cycles == 3 * 40);
}

TEST_CASE("partial sums keep up with the array if the output SRAM's port is as wide as a row of them") {
  const auto waits = [](const char* word_bits) {
    const Arch arch = arch_with({"array.dataflow=ws", "mac.accumulator_bits=27", word_bits});
    return test::run_both(product_shapes(40, 16, 24), arch).totals.memories[energy::kOutput].wait_cycles;
  };
  CHECK(waits("memories.output.word_bits=432") == 0);
  CHECK(waits("memories.output.word_bits=512") == 0);
  // Two turns' rows are written, and each is read 15 steps after that.
  CHECK(waits("memories.output.word_bits=256") == 2 * 40 + 15);
}

TEST_CASE("double buffers hide the DMA behind the array, and single ones do not") {
  const auto cycles = [](std::vector<std::string> settings) {
    settings.emplace_back("memories.dram.latency_cycles=0");
    return test::run_both(product_shapes(80, 16, 64), arch_with(settings)).totals.cycles;
  };
  // Ten tiles of 8 rows. Each takes 1 + 2 + (64 + 30) + 2 cycles, in which its 32 words in and 8 out pass.
  const uint64_t hidden = (1 + 32) + (1 + 64) + 10 * 99 + (1 + 8);
  CHECK(cycles({"memories.input.kib=1"}) == hidden);
  CHECK(cycles({"memories.input.kib=0.5", "memories.input.buffers=1"}) == hidden + 9 * (1 + 32));
  CHECK(cycles({"memories.input.kib=1", "memories.output.buffers=1"}) == hidden + 9 * (1 + 8));
}

TEST_CASE("a layer that fits whole is still cut up, so that most of its transfers are hidden") {
  for (const std::string dataflow : {"os", "ws", "is"}) {
    CAPTURE(dataflow);
    const Arch arch =
        arch_with({"array.dataflow=" + dataflow, "memories.input.kib=4096", "memories.weight.kib=4096",
                   "memories.output.kib=4096", "memories.output.word_bits=512"});
    const Counters counters = test::run_fast(product_shapes(256, 256, 256), arch).totals;
    CHECK(counters.memories[kDram].element_reads == 2 * 256 * 256);
    // One after another, the three tensors would take 256 x 256 / 16 cycles each.
    CHECK(counters.stall_cycles < 3 * 4096 / 2);
  }
}

TEST_CASE("a convolution is no slower once all of its windows fit") {
  const traces::Trace trace = test::trace_from(R"({"fxsim_trace": 1, "inputs": ["x"], "outputs": ["y"],
    "tensors": {"x": {"shape": [56, 56, 64], "bits": 8}, "w": {"shape": [3, 3, 64, 64], "bits": 8}, "y": {"shape": [54, 54, 64], "bits": 8}},
    "ops": [{"op": "conv", "inputs": ["x", "w"], "output": "y"}]})");
  const auto cycles = [&](const char* kib) {
    return test::run_fast(trace, arch_with({"array.rows=32", "array.cols=32", "memories.input.banks=2",
                                            "memories.output.kib=1024", kib}))
        .totals.cycles;
  };
  CHECK(cycles("memories.input.kib=4096") <= cycles("memories.input.kib=3072"));
}

TEST_CASE("a batch shares one fetch of the weights") {
  traces::Trace trace = product_shapes(1, 16, 32);
  trace.samples = 9;
  for (const std::string dataflow : {"os", "ws", "is"}) {
    const auto fetched = [&](const char* batch) {
      return test::run_both(trace, arch_with({batch, "array.dataflow=" + dataflow}))
          .totals.memories[energy::kWeight]
          .element_writes;
    };
    CHECK(fetched("schedule.batch=1") == 9 * 512);
    CHECK(fetched("schedule.batch=4") == 3 * 512);
  }
}

TEST_CASE("weights that fit stay in their SRAM through a batch's steps") {
  // Each of the two matrices takes 1 KiB.
  const traces::Trace trace =
      test::trace_from(R"({"fxsim_trace": 1, "samples": 3, "steps": 5, "inputs": ["x"], "outputs": ["y"],
    "tensors": {"x": {"shape": [32], "bits": 8}, "v": {"shape": [32, 32], "bits": 8}, "h": {"shape": [32], "bits": 8},
                "w": {"shape": [32, 32], "bits": 8}, "y": {"shape": [32], "bits": 8}},
    "ops": [{"op": "matmul", "inputs": ["x", "v"], "output": "h"}, {"op": "matmul", "inputs": ["h", "w"], "output": "y"}]})");
  for (const std::string dataflow : {"os", "ws", "is"}) {
    const auto fetches = [&](const char* kib, const char* buffers) {
      const Arch arch = arch_with({"array.dataflow=" + dataflow, kib, buffers});
      return test::run_both(trace, arch).totals.memories[energy::kWeight].element_writes / 1024;
    };
    CHECK(fetches("memories.weight.kib=2", "memories.weight.buffers=2") == 3 * 2);
    CHECK(fetches("memories.weight.kib=2", "memories.weight.buffers=1") == 3 * 2);
    CHECK(fetches("memories.weight.kib=1.9", "memories.weight.buffers=2") == 3 * 5 * 2);
  }
}

TEST_CASE("results stay on the chip while they fit beside those that are still needed") {
  // a and b take 1 KiB each, and a is needed until c, of as much, is written.
  const traces::Trace trace = test::trace_from(R"({"fxsim_trace": 1, "inputs": ["x"], "outputs": ["y"],
    "tensors": {"x": {"shape": [32, 32], "bits": 8}, "w": {"shape": [32, 32], "bits": 8}, "a": {"shape": [32, 32], "bits": 8},
                "b": {"shape": [32, 32], "bits": 8}, "c": {"shape": [32, 32], "bits": 8}, "d": {"shape": [32, 32], "bits": 8},
                "y": {"shape": [32, 32], "bits": 8}},
    "ops": [{"op": "matmul", "inputs": ["x", "w"], "output": "a"}, {"op": "gelu", "inputs": ["a"], "output": "b"},
            {"op": "add", "inputs": ["a", "b"], "output": "c"}, {"op": "gelu", "inputs": ["c"], "output": "d"},
            {"op": "gelu", "inputs": ["d"], "output": "y"}]})");
  const auto kept = [&](const std::string& setting) {
    const Counters counters = test::run_both(trace, arch_with({setting})).totals;
    CHECK(counters.memories[kDram].element_writes + counters.memories[kActivation].element_writes ==
          5 * 1024);
    CHECK(counters.memories[kDram].element_reads + counters.memories[kActivation].element_reads == 7 * 1024);
    return counters.memories[kActivation].element_writes / 1024;
  };
  CHECK(kept("memories.activation.kib=auto") == 4);
  CHECK(kept("memories.activation.kib=3") == 4);
  CHECK(kept("memories.activation.kib=2.9") == 3);
  CHECK(kept("memories.activation.kib=1") == 2);
  CHECK(kept("memories.activation.kib=0") == 0);
  CHECK(kept("memories.output.kib=0.9") == 0);
  CHECK(fit_design({}, trace).arch.srams[kActivation].kib == 4);
  CHECK(fit_design({}, product_shapes(32, 32, 32)).arch.srams[kActivation].kib == 0);
}

TEST_CASE("less bandwidth never gives fewer cycles") {
  for (int seed = 0; seed < test::trials(300); ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    const traces::Trace trace = test::random_trace(random);
    const Arch arch = fit_design(test::random_arch(random), trace).arch;
    const uint64_t cycles = test::run_fast(trace, arch).totals.cycles;
    const auto require_no_slower = [&](auto improve) {
      Arch faster = arch;
      improve(faster, static_cast<std::size_t>(random.small(0, energy::kSramCount - 1)));
      REQUIRE(test::run_fast(trace, faster).totals.cycles <= cycles);
    };
    require_no_slower([&](Arch& a, std::size_t /*sram*/) { a.dram.bits_per_cycle += random.small(1, 50); });
    require_no_slower([&](Arch& a, std::size_t /*sram*/) { a.dram.latency_cycles /= 2; });
    require_no_slower([&](Arch& a, std::size_t sram) { a.srams[sram].banks += 1; });
    // Wider words have more padding, and so fewer of the neurons' states and parameters may stay in their
    // SRAMs.
    require_no_slower([&](Arch& a, std::size_t sram) {
      if (arch.lif_bits == 0 || (sram != energy::kParameter && sram != energy::kState))
        a.srams[sram].word_bits *= random.small(2, 3);
    });
  }
}

TEST_CASE("no layer moves less than it must") {
  for (int seed = 0; seed < test::trials(500); ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    const traces::Trace trace = test::random_trace(random, test::Network::dense);
    Arch arch = test::random_arch(random);
    if (seed % 2 == 0) arch.srams[kActivation].kib = 0;
    const Results results = test::run_fast(trace, arch);
    for (std::size_t i = 0; i < trace.ops.size(); ++i) {
      const traces::Op& op = trace.ops[i];
      if (op.kind == "reshape" || op.kind == "slice") continue;
      const uint64_t instances = trace.samples * (op.last_step_only ? 1 : trace.steps);
      // Only a result can come from the chip, or stay there.
      std::array<uint64_t, 2> given_and_all{};
      for (const traces::TensorId id : op.kind == "upsample" ? std::vector{op.a.tensor} : op.reads()) {
        const traces::Tensor& tensor = trace.tensors[id];
        const uint64_t count =
            tensor.count *
            (tensor.role == traces::Role::constant ? fixed::ceil_div(trace.samples, arch.batch) : instances);
        given_and_all[0] += tensor.role == traces::Role::result && seed % 2 != 0 ? 0 : count;
        given_and_all[1] += count;
      }
      const auto& memories = results.layers[i].counters.memories;
      const uint64_t written = trace.tensors[op.out.tensor].count * instances;
      REQUIRE(memories[kDram].element_reads >= given_and_all[0]);
      REQUIRE(memories[kDram].element_reads + memories[kActivation].element_reads >= given_and_all[1]);
      REQUIRE(memories[kDram].element_writes + memories[kActivation].element_writes == written);
      if (std::count(trace.outputs.begin(), trace.outputs.end(), op.out.tensor) != 0)
        REQUIRE(memories[kDram].element_writes == written);
    }
  }
}

}  // namespace
}  // namespace fxsim::models
