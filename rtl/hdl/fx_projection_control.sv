// Runs a projection command: reads each state once for each of the command's passes, and after a pass that it
// finishes, waits as long as fx_projection is busy.
//
// Timing, in steps: a beat reaches fx_projection two steps after it is read.
module fx_projection_control #(
    parameter int LANES = 2
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        open_i,
    input  logic        step_i,
    input  logic [ 5:0] z_bits_i,
    // The command, from the cycle after open_i: `rows` states, of which the buffers hold `cols` values each.
    input  logic [31:0] rows_i,
    input  logic [31:0] cols_i,
    input  logic [ 2:0] pass_begin_i,
    input  logic [ 2:0] pass_end_i,
    input  logic        finishes_i,
    // What this step reads.
    output logic [31:0] first_o,
    output logic [15:0] z_count_o,
    output logic [15:0] h_count_o,
    // This step's advance.
    output logic [15:0] count_o,
    output logic        pass_last_o,
    output logic        result_last_o,
    output logic        last_advance_o
);
  logic [31:0] row_q, row_first_q, col_q;
  logic [2:0] passes_done_q, pass;
  logic [7:0] waited_q, latency;
  logic reads, last_beat, ends_pass, ends_row, last_row;

  assign pass = pass_begin_i + passes_done_q;
  assign latency = !finishes_i ? 8'd0 :
                   pass == 3'd0 ? 8'd3 * 8'(z_bits_i) + 8'd25 : pass == 3'd1 ? 8'd1 : pass == 3'd2 ? 8'd16 : 8'd0;
  assign reads = row_q < rows_i && waited_q == '0;
  assign last_beat = col_q + LANES >= cols_i;
  assign ends_pass = last_beat && waited_q == latency;
  assign ends_row = ends_pass && pass + 1'b1 == pass_end_i;
  assign last_row = row_q + 1 == rows_i;

  assign first_o = row_first_q + col_q;
  assign z_count_o = !reads ? '0 : last_beat ? 16'(cols_i - col_q) : 16'(LANES);
  assign h_count_o = pass == 3'd0 ? z_count_o : '0;

  fx_delay #(.BITS(19), .STAGES(2)) u_tags (
      .clk_i, .rst_ni(rst_ni & ~open_i), .en_i(step_i),
      .data_i({z_count_o, last_beat & finishes_i, last_beat & last_row, ends_row & last_row}),
      .data_o({count_o, pass_last_o, result_last_o, last_advance_o})
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni || open_i) begin
      {row_q, row_first_q, col_q, passes_done_q, waited_q} <= '0;
    end else if (step_i && row_q < rows_i) begin
      if (!last_beat) begin
        col_q <= col_q + LANES;
      end else if (!ends_pass) begin
        waited_q <= waited_q + 1'b1;
      end else begin
        col_q <= '0;
        waited_q <= '0;
        passes_done_q <= ends_row ? '0 : passes_done_q + 1'b1;
        if (ends_row) begin
          row_q <= row_q + 1;
          row_first_q <= row_first_q + cols_i;
        end
      end
    end
  end
endmodule
