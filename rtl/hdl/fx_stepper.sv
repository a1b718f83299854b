// Moves a command's pipeline, from the SRAM ports through a datapath to the write-back, as one.
//
// Timing: it starts in the cycle after open_i. A step ends in the cycle in which every port is served. The first two
// only read; then the datapath advances on each until its last; then come those that write its last results.
// done_o is high in the cycle after the last step.
module fx_stepper (
    input  logic clk_i,
    input  logic rst_ni,
    input  logic open_i,
    input  logic served_i,
    input  logic last_advance_i,
    // A later step has results to write.
    input  logic results_follow_i,
    output logic running_o,
    output logic step_o,
    output logic advancing_o,
    output logic done_o
);
  logic [1:0] filled_q;
  logic advanced_all_q, advanced_all, ends;

  assign step_o = running_o & served_i;
  assign advancing_o = running_o & filled_q[1] & ~advanced_all_q;
  assign advanced_all = advanced_all_q | (advancing_o & last_advance_i);
  assign ends = step_o & advanced_all & ~results_follow_i;

  always_ff @(posedge clk_i) begin
    running_o <= rst_ni & (open_i | (running_o & ~ends));
    done_o <= rst_ni & ends;
    if (!rst_ni || open_i) begin
      filled_q <= '0;
      advanced_all_q <= 1'b0;
    end else if (step_o) begin
      filled_q <= {filled_q[0], 1'b1};
      advanced_all_q <= advanced_all;
    end
  end
endmodule
