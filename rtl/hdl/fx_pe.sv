// A processing element: a MAC, the registers that pass its operands on, and one link of its column's drain chain.
//
// A finished sum waits in result_o until the column's bottom PE has finished too. That PE's finished_o is the
// column's release_i, and from then on the results move down, one PE on each enabled edge.
module fx_pe #(
    parameter int INPUT_BITS  = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int ACC_BITS    = 24,
    parameter int SATURATE    = 0,
    parameter int STAGES      = 1
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   en_i,
    input  logic                   input_signed_i,
    input  logic                   weight_signed_i,
    // From the left and to the right.
    input  logic [ INPUT_BITS-1:0] input_i,
    input  logic                   last_i,
    output logic [ INPUT_BITS-1:0] input_o,
    output logic                   last_o,
    // From above and downwards. `leaving` says that `result` moves on the next edge.
    input  logic [WEIGHT_BITS-1:0] weight_i,
    input  logic [   ACC_BITS-1:0] result_i,
    input  logic                   leaving_i,
    output logic [WEIGHT_BITS-1:0] weight_o,
    output logic [   ACC_BITS-1:0] result_o,
    output logic                   leaving_o,
    // The column's drain.
    input  logic                   release_i,
    output logic                   finished_o
);
  logic [ACC_BITS-1:0] sum;
  logic done, moving_q;

  fx_mac #(
      .INPUT_BITS(INPUT_BITS), .WEIGHT_BITS(WEIGHT_BITS), .ACC_BITS(ACC_BITS), .SATURATE(SATURATE), .STAGES(STAGES)
  ) u_mac (
      .clk_i, .rst_ni, .en_i, .input_signed_i, .weight_signed_i, .input_i, .weight_i, .last_i,
      .sum_o(sum), .done_o(done)
  );

  assign leaving_o = release_i | moving_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      input_o <= '0;
      weight_o <= '0;
      last_o <= 1'b0;
      finished_o <= 1'b0;
      moving_q <= 1'b0;
    end else if (en_i) begin
      input_o <= input_i;
      weight_o <= weight_i;
      last_o <= last_i;
      finished_o <= done;
      moving_q <= leaving_i;
      if (done) result_o <= sum;
      else if (leaving_i) result_o <= result_i;
    end
  end
endmodule
