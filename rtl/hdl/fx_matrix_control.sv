// Runs a matrix command: feeds the array a fold at a time, down each block of columns in turn, and picks out the
// rows that leave it for the write-back. A block's parameters are read as its first row leaves.
//
// Timing, in steps: a fold starts depth + 2 ROWS + COLS + STAGES - 3 after the last, or with OVERLAP
// max(depth, ROWS) after it. A beat reaches the array two steps after it is read.
module fx_matrix_control #(
    parameter int ROWS    = 2,
    parameter int COLS    = 2,
    parameter int STAGES  = 1,
    parameter int OVERLAP = 1
) (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        open_i,
    // This unit's steps. The array advances in those in which advancing_i is high.
    input  logic        step_i,
    input  logic        advancing_i,
    // The command, from the cycle after open_i.
    input  logic [31:0] rows_i,
    input  logic [31:0] cols_i,
    input  logic [31:0] depth_i,
    input  logic [31:0] out_begin_i,
    input  logic        writes_i,
    // What this step reads. Elements count from the command's first.
    output logic [31:0] a_first_o,
    output logic [15:0] a_count_o,
    output logic [31:0] b_first_o,
    output logic [15:0] b_count_o,
    output logic [31:0] parameter_first_o,
    output logic [15:0] parameter_count_o,
    // This step's advance.
    output logic        array_last_o,
    input  logic        array_valid_i,
    output logic [15:0] result_count_o,
    output logic        result_last_o,
    output logic        last_advance_o
);
  function automatic logic [15:0] part(input logic [31:0] first, input logic [31:0] whole, input logic [31:0] size);
    part = 16'(whole - first < size ? whole - first : size);
  endfunction

  // The fold that is being fed, and where its block of weights starts.
  logic [31:0] row_q, col_q, beat_q, b_block_q, period, b_next;
  logic [1:0] ends_fold_q;
  logic feeds, last_row;
  assign period = OVERLAP == 0 ? depth_i + 2 * ROWS + COLS + STAGES - 3 : depth_i > ROWS ? depth_i : ROWS;
  assign feeds = col_q < cols_i && beat_q < depth_i;
  assign last_row = row_q + ROWS >= rows_i;
  assign a_count_o = feeds ? part(row_q, rows_i, ROWS) : '0;
  assign b_count_o = feeds ? part(col_q, cols_i, COLS) : '0;
  assign b_next = b_first_o + 32'(b_count_o);
  assign array_last_o = ends_fold_q[1] & writes_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || open_i) begin
      {row_q, col_q, beat_q, a_first_o, b_first_o, b_block_q, ends_fold_q} <= '0;
    end else if (step_i) begin
      ends_fold_q <= {ends_fold_q[0], feeds && beat_q + 1 == depth_i};
      beat_q <= beat_q + 1;
      a_first_o <= a_first_o + 32'(a_count_o);
      b_first_o <= b_next;
      if (beat_q + 1 == period) begin
        beat_q <= '0;
        if (last_row) begin
          row_q <= '0;
          col_q <= col_q + COLS;
          a_first_o <= '0;
          b_block_q <= b_next;
        end else begin
          row_q <= row_q + ROWS;
          b_first_o <= b_block_q;
        end
      end
    end
  end

  // The fold that is draining. The array's row outlasts a command, since a fold can drain in several.
  logic [31:0] drain_row_q;
  logic [15:0] array_row_q, drain_cols;
  logic leaves, last_drain_row, has_parameters_q;
  assign leaves = advancing_i & array_valid_i;
  assign drain_cols = part(parameter_first_o, cols_i, COLS);
  assign last_drain_row = drain_row_q + ROWS >= rows_i;
  assign parameter_count_o = leaves && !has_parameters_q ? drain_cols : '0;
  assign result_count_o = leaves && array_row_q < part(drain_row_q, rows_i, ROWS) ? drain_cols : '0;
  assign result_last_o = last_drain_row && parameter_first_o + COLS >= cols_i && 32'(array_row_q) == out_begin_i;
  assign last_advance_o = writes_i ? leaves & result_last_o : ends_fold_q[1];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) array_row_q <= 16'(ROWS - 1);
    else if (step_i && leaves) array_row_q <= array_row_q == '0 ? 16'(ROWS - 1) : array_row_q - 1'b1;

    if (!rst_ni || open_i) begin
      {drain_row_q, parameter_first_o, has_parameters_q} <= '0;
    end else if (step_i && leaves) begin
      has_parameters_q <= 1'b1;
      if (array_row_q == '0 && last_drain_row) begin
        drain_row_q <= '0;
        parameter_first_o <= parameter_first_o + COLS;
        has_parameters_q <= 1'b0;
      end else if (array_row_q == '0) begin
        drain_row_q <= drain_row_q + ROWS;
      end
    end
  end
endmodule
