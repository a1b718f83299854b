// The Lyapunov projection of docs/arithmetic.md, before its fit. A state is sent four times: measure, tally,
// reserve and apply. A beat is count_i values of z, with those of h in the first pass; last_i ends a pass.
//
// Timing, in enabled edges: a beat takes one, and in the last pass its results are at the outputs before that edge.
// After the first three passes ready_o is low for 3 * z_bits_i + 25, for 1, and for 16.
module fx_projection #(
    parameter int LANES      = 2,
    parameter int DATA_BITS  = 8,
    // A state has at most 2^COUNT_BITS values.
    parameter int COUNT_BITS = 10
) (
    input  logic                              clk_i,
    input  logic                              rst_ni,
    input  logic                              en_i,
    input  logic [                       5:0] z_bits_i,
    input  logic                              z_signed_i,
    input  logic                              h_signed_i,
    input  logic [                       5:0] out_bits_i,
    input  logic                              out_signed_i,
    // floor(v_max * count * 4^frac), or all ones if that is more.
    input  logic [2*DATA_BITS+COUNT_BITS-1:0] cap_i,
    input  logic                              valid_i,
    output logic                              ready_o,
    input  logic                              last_i,
    input  logic [                      15:0] count_i,
    // Extended to DATA_BITS, as their signs say.
    input  logic [       LANES*DATA_BITS-1:0] z_i,
    input  logic [       LANES*DATA_BITS-1:0] h_i,
    output logic                              valid_o,
    // Signed, and zero beyond count_i.
    output logic [   LANES*(DATA_BITS+1)-1:0] results_o
);
  localparam int SumBits = 2 * DATA_BITS + COUNT_BITS;
  localparam int GuardBits = 8;
  localparam int ScaleBits = DATA_BITS + GuardBits;
  localparam int Ranks = 16;
  localparam int StepBits = DATA_BITS + 1;
  localparam int CostBits = StepBits + COUNT_BITS;

  localparam logic [2:0] Measure = 3'd0, Bound = 3'd1, Scale = 3'd2, Tally = 3'd3;
  localparam logic [2:0] Share = 3'd4, Reserve = 3'd5, Cut = 3'd6, Apply = 3'd7;

  logic [2:0] state_q;
  logic [SumBits-1:0] z_energy_q, h_energy_q, bound_q, slack_q;
  logic scales_q;
  // What is left of the bound for the cheap values, and for the dear ones when they are sent again.
  logic [SumBits-1:0] left_q, dear_left_q;
  logic [Ranks*CostBits-1:0] costs_q;
  logic [3:0] cut_q, tries_q;

  logic takes;
  assign ready_o = state_q == Measure || state_q == Tally || state_q == Reserve || state_q == Apply;
  assign takes   = valid_i & ready_o;
  assign valid_o = valid_i && state_q == Apply;

  logic [SumBits-1:0] bound;
  logic [ScaleBits-1:0] scale;
  logic scale_last;
  assign bound = h_energy_q < cap_i ? h_energy_q : cap_i;
  fx_projection_scale #(.SUM_BITS(SumBits), .SCALE_BITS(ScaleBits)) u_scale (
      .clk_i, .rst_ni, .en_i, .scale_bits_i(7'(z_bits_i) + 7'(GuardBits)), .start_i(state_q == Bound),
      .bound_i(bound), .energy_i(z_energy_q), .scale_o(scale), .last_o(scale_last)
  );

  function automatic logic [DATA_BITS-1:0] magnitude_of(input logic [DATA_BITS-1:0] value, input logic is_signed);
    magnitude_of = is_signed && value[DATA_BITS-1] ? -value : value;
  endfunction

  function automatic logic [SumBits-1:0] square(input logic [DATA_BITS-1:0] magnitude);
    logic [2*DATA_BITS-1:0] product;
    product = magnitude * magnitude;
    square  = SumBits'(product);
  endfunction

  // A beat goes through the lanes in order, since each step is paid from what the last has left.
  logic [SumBits-1:0] z_squares, h_squares, left_d, dear_left_d;
  logic [Ranks*CostBits-1:0] costs_d;
  logic [DATA_BITS-1:0] z, magnitude, positive_edge, edge_here;
  logic [DATA_BITS+ScaleBits-1:0] product;
  logic [StepBits-1:0] step, stepped;
  logic [3:0] rank;
  logic negative, dear, steps;
  assign positive_edge = ~({DATA_BITS{1'b1}} << (out_bits_i - 6'(out_signed_i)));

  always_comb begin
    {z_squares, h_squares, results_o} = '0;
    {z, magnitude, edge_here, product, step, stepped, rank, negative, dear, steps} = '0;
    left_d = left_q;
    dear_left_d = dear_left_q;
    costs_d = costs_q;
    for (int l = 0; l < LANES; l++) begin
      if (takes && 16'(l) < count_i) begin
        z = z_i[l*DATA_BITS+:DATA_BITS];
        negative = z_signed_i & z[DATA_BITS-1];
        magnitude = magnitude_of(z, z_signed_i);
        product = magnitude * scale;
        if (scales_q) {magnitude, rank} = (DATA_BITS + 4)'(product >> (7'(z_bits_i) + 7'(GuardBits - 4)));
        // The first pass sums the squares of z, and the second those of the truncated values.
        z_squares = z_squares + square(magnitude);
        h_squares = h_squares + square(magnitude_of(h_i[l*DATA_BITS+:DATA_BITS], h_signed_i));

        edge_here = positive_edge + DATA_BITS'(negative);
        step = magnitude == edge_here ? '0 : {magnitude, 1'b1};
        dear = SumBits'({magnitude, 1'b0}) > slack_q;
        for (int r = 1; r < Ranks; r++) begin
          if (!dear && rank == 4'(r)) costs_d[r*CostBits+:CostBits] = costs_d[r*CostBits+:CostBits] + CostBits'(step);
        end

        steps = rank > cut_q;
        if (dear) begin
          steps = SumBits'(step) <= dear_left_d;
          if (steps) dear_left_d = dear_left_d - SumBits'(step);
        end else if (rank == cut_q) begin
          steps = (cut_q != '0 || left_d > slack_q) && SumBits'(step) <= left_d;
          if (steps) left_d = left_d - SumBits'(step);
        end
        stepped = {1'b0, magnitude} + {{DATA_BITS{1'b0}}, scales_q & steps & step[0]};
        results_o[l*StepBits+:StepBits] = negative ? -stepped : stepped;
      end
    end
  end

  logic [SumBits-1:0] cut_cost;
  assign cut_cost = SumBits'(costs_q[cut_q*CostBits+:CostBits]);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || (en_i && valid_o && last_i)) begin
      state_q <= Measure;
      z_energy_q <= '0;
      h_energy_q <= '0;
      scales_q <= 1'b0;
      costs_q <= '0;
    end else if (en_i) begin
      if ((takes && last_i) || state_q == Bound || state_q == Share || (state_q == Scale && scale_last) ||
          (state_q == Cut && tries_q == '0)) begin
        state_q <= state_q + 1'b1;
      end
      case (state_q)
        Measure: begin
          z_energy_q <= z_energy_q + z_squares;
          h_energy_q <= h_energy_q + h_squares;
        end
        Bound: begin
          bound_q  <= bound;
          slack_q  <= SumBits'(({2'b00, bound} + {1'b0, bound, 1'b0}) >> 7);
          scales_q <= z_energy_q > bound;
        end
        Scale: left_q <= bound_q;
        Tally: begin
          left_q  <= left_q - z_squares;
          costs_q <= costs_d;
        end
        Share: begin
          dear_left_q <= left_q;
          cut_q <= 4'(Ranks - 1);
          tries_q <= 4'(Ranks - 1);
        end
        Reserve: dear_left_q <= dear_left_d;
        Cut: begin
          tries_q <= tries_q - 1'b1;
          if (tries_q == 4'(Ranks - 1)) begin
            // What the dear values left is for the cheap ones, and they will be paid again from the whole.
            left_q <= dear_left_q;
            dear_left_q <= left_q;
          end else if (cut_q != '0 && cut_cost <= left_q) begin
            left_q <= left_q - cut_cost;
            cut_q  <= cut_q - 1'b1;
          end
        end
        default: begin
          left_q <= left_d;
          dear_left_q <= dear_left_d;
        end
      endcase
    end
  end
endmodule
