// isqrt((bound << 2F) / energy), for a bound below the energy: a restoring divider, then a square root.
//
// Timing, in enabled edges: start_i takes the bound. Each then gives one bit an edge, so scale_o is ready after
// 3F more, of which last_o marks the last.
module fx_projection_scale #(
    parameter int SUM_BITS   = 26,
    parameter int SCALE_BITS = 16
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic                  en_i,
    // F, at most SCALE_BITS.
    input  logic [           6:0] scale_bits_i,
    input  logic                  start_i,
    input  logic [  SUM_BITS-1:0] bound_i,
    // It must hold still until the end.
    input  logic [  SUM_BITS-1:0] energy_i,
    output logic [SCALE_BITS-1:0] scale_o,
    output logic                  last_o
);
  // Edges to go, of which the last F are the root's.
  logic [6:0] left_q;
  logic [SUM_BITS-1:0] remainder_q;
  logic [2*SCALE_BITS-1:0] ratio_q;
  logic [SCALE_BITS:0] root_remainder_q;

  logic [SUM_BITS:0] doubled;
  logic [SCALE_BITS+2:0] brought_down, trial;
  logic divides, roots;
  assign doubled = {remainder_q, 1'b0};
  assign divides = doubled >= {1'b0, energy_i};
  assign brought_down = {root_remainder_q, 2'(ratio_q >> {left_q - 1'b1, 1'b0})};
  assign trial = {1'b0, scale_o, 2'b01};
  assign roots = brought_down >= trial;
  assign last_o = left_q == 7'd1;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      left_q <= '0;
    end else if (en_i && start_i) begin
      left_q <= 7'd3 * scale_bits_i;
      remainder_q <= bound_i;
      ratio_q <= '0;
      root_remainder_q <= '0;
      scale_o <= '0;
    end else if (en_i && left_q != '0) begin
      left_q <= left_q - 1'b1;
      if (left_q > scale_bits_i) begin
        remainder_q <= SUM_BITS'(divides ? doubled - {1'b0, energy_i} : doubled);
        ratio_q <= {ratio_q[2*SCALE_BITS-2:0], divides};
      end else begin
        root_remainder_q <= (SCALE_BITS + 1)'(roots ? brought_down - trial : brought_down);
        scale_o <= {scale_o[SCALE_BITS-2:0], roots};
      end
    end
  end
endmodule
