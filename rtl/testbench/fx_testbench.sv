// Feeds one unit the beats of stimulus.hex, with random stalls, and compares its results with expected.hex: in
// order, but at any latency. unit.svh has the unit's instance, and says which word goes with which port.
//
// Inputs change on the clock's falling edge, and outputs are read on its rising edge.
`timescale 1ns / 1ps
module fx_testbench;
  localparam int ResetEdges = 4;
  // In enabled edges: how long a unit may take no beat and give no result, and how long to watch for extra results.
  localparam int Patience = 20000;
  localparam int Tail = 500;

  logic clk_i = 1'b0, rst_ni = 1'b0, en_i = 1'b0;
  int stimulus, expected;
  int edges = 0, quiet = 0, results = 0, all_results;
  // The next beat waits until this many results are out, so that no setting changes under a result.
  int awaited;
  logic has_next = 1'b0, offered = 1'b0, taken = 1'b0, ended = 1'b0;
  logic [31:0] random;
  logic [127:0] word;

  `include "unit.svh"

  task automatic conclude(input logic passed, input string verdict);
    if (!ended) begin
      ended = 1'b1;
      $display("fx_testbench: %s", verdict);
      if (passed || $test$plusargs("no_fatal")) $finish;
      else $fatal(1);
    end
  endtask

  task automatic read_word(input int file);
    if ($fscanf(file, "%h", word) != 1) conclude(1'b0, "FAIL: a .hex file ends too soon");
  endtask

  task automatic compare(input string port, input int lane, input logic [127:0] found);
    read_word(expected);
    if (found !== word) begin
      conclude(1'b0, $sformatf("FAIL: result %0d, lane %0d of %s is %0h, not %0h", results, lane, port, found, word));
    end
  endtask

  task automatic look_ahead;
    has_next = $fscanf(stimulus, "%h", awaited) == 1;
  endtask

  always #5 clk_i = ~clk_i;

  string path;
  initial begin
    if (!$value$plusargs("stimulus=%s", path)) path = "stimulus.hex";
    stimulus = $fopen(path, "r");
    if (!$value$plusargs("expected=%s", path)) path = "expected.hex";
    expected = $fopen(path, "r");
    if (stimulus == 0 || expected == 0) conclude(1'b0, "FAIL: run this in the folder of the .hex files");
    read_word(stimulus);
    random = word[31:0];
    read_word(stimulus);
    all_results = word[31:0];
    if (random == 0 || all_results == 0) conclude(1'b0, "FAIL: stimulus.hex must start with a seed and a count");
    look_ahead;
  end

  always @(negedge clk_i) begin
    rst_ni = edges >= ResetEdges;
    random ^= random << 13;
    random ^= random >> 17;
    random ^= random << 5;
    en_i = rst_ni && random[1:0] != 2'd0;

    if (taken) offered = 1'b0;
    if (!offered && rst_ni && has_next && results >= awaited) begin
      read_beat;
      look_ahead;
      offered = 1'b1;
    end
    if (!offered) clear_beat;
  end

  always @(posedge clk_i) begin
    edges++;
    taken = en_i && offered && takes;
    if (en_i) begin
      quiet = taken || gives ? 0 : quiet + 1;
      if (^{takes, gives} === 1'bx) begin
        conclude(1'b0, $sformatf("FAIL: a handshake output is X or Z after %0d results", results));
      end else if (gives && results == all_results) begin
        conclude(1'b0, $sformatf("FAIL: an extra result follows the last of %0d", results));
      end else if (gives) begin
        compare_result;
        results++;
      end else if (quiet >= Tail && !has_next && !offered && results == all_results) begin
        conclude(1'b1, $sformatf("PASS: all %0d results match", results));
      end else if (quiet == Patience) begin
        conclude(1'b0, $sformatf("TIME-OUT: %s hung: it gave %0d of %0d results, and then nothing for %0d enabled edges",
                                 Unit, results, all_results, Patience));
      end
    end
  end
endmodule
