// The output-stationary array, with the registers that skew its operands and straighten its results.
//
// Timing, in enabled edges: a beat is one input for each row and one weight for each column, and last_i marks a
// fold's last. ROWS + COLS + STAGES - 2 after that beat, the fold's rows leave, one on each edge, bottom row
// first. Last beats must be at least ROWS apart.
module fx_pe_array #(
    parameter int ROWS        = 2,
    parameter int COLS        = 2,
    parameter int INPUT_BITS  = 8,
    parameter int WEIGHT_BITS = 8,
    parameter int ACC_BITS    = 24,
    parameter int SATURATE    = 0,
    parameter int STAGES      = 1
) (
    input  logic                        clk_i,
    input  logic                        rst_ni,
    input  logic                        en_i,
    input  logic                        input_signed_i,
    input  logic                        weight_signed_i,
    input  logic [ ROWS*INPUT_BITS-1:0] inputs_i,
    input  logic [COLS*WEIGHT_BITS-1:0] weights_i,
    input  logic                        last_i,
    output logic [   COLS*ACC_BITS-1:0] results_o,
    output logic                        valid_o
);
  genvar i, j;
  // Link n of a row or column enters its PE n. Those that leave the array's edges go nowhere.
  /* verilator lint_off UNUSEDSIGNAL */
  for (i = 0; i <= ROWS; i++) begin : g_row
    for (j = 0; j <= COLS; j++) begin : g_col
      /* verilator lint_off UNDRIVEN */
      logic [INPUT_BITS-1:0] x;
      logic [WEIGHT_BITS-1:0] w;
      logic [ACC_BITS-1:0] result;
      logic last, leaving, finished;
      /* verilator lint_on UNDRIVEN */
    end
  end
  /* verilator lint_on UNUSEDSIGNAL */

  for (i = 0; i < ROWS; i++) begin : g_left_edge
    fx_delay #(.BITS(INPUT_BITS + 1), .STAGES(i)) u_skew (
        .clk_i, .rst_ni, .en_i,
        .data_i({last_i, inputs_i[i*INPUT_BITS+:INPUT_BITS]}),
        .data_o({g_row[i].g_col[0].last, g_row[i].g_col[0].x})
    );
  end

  for (j = 0; j < COLS; j++) begin : g_column
    fx_delay #(.BITS(WEIGHT_BITS), .STAGES(j)) u_skew (
        .clk_i, .rst_ni, .en_i, .data_i(weights_i[j*WEIGHT_BITS+:WEIGHT_BITS]), .data_o(g_row[0].g_col[j].w)
    );
    assign g_row[0].g_col[j].result  = '0;
    assign g_row[0].g_col[j].leaving = 1'b0;

    for (i = 0; i < ROWS; i++) begin : g_pe
      fx_pe #(
          .INPUT_BITS(INPUT_BITS), .WEIGHT_BITS(WEIGHT_BITS), .ACC_BITS(ACC_BITS), .SATURATE(SATURATE),
          .STAGES(STAGES)
      ) u_pe (
          .clk_i, .rst_ni, .en_i, .input_signed_i, .weight_signed_i,
          .input_i   (g_row[i].g_col[j].x),
          .last_i    (g_row[i].g_col[j].last),
          .input_o   (g_row[i].g_col[j+1].x),
          .last_o    (g_row[i].g_col[j+1].last),
          .weight_i  (g_row[i].g_col[j].w),
          .result_i  (g_row[i].g_col[j].result),
          .leaving_i (g_row[i].g_col[j].leaving),
          .weight_o  (g_row[i+1].g_col[j].w),
          .result_o  (g_row[i+1].g_col[j].result),
          .leaving_o (g_row[i+1].g_col[j].leaving),
          .release_i (g_row[ROWS].g_col[j].finished),
          .finished_o(g_row[i+1].g_col[j].finished)
      );
    end

    fx_delay #(.BITS(ACC_BITS), .STAGES(COLS - 1 - j)) u_deskew (
        .clk_i, .rst_ni, .en_i, .data_i(g_row[ROWS].g_col[j].result), .data_o(results_o[j*ACC_BITS+:ACC_BITS])
    );
  end

  assign valid_o = g_row[ROWS].g_col[COLS-1].leaving;
endmodule
