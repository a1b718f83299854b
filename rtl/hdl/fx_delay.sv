// A shift register: data_o is data_i, STAGES enabled edges later. With no stages it is a wire.
module fx_delay #(
    parameter int BITS   = 1,
    parameter int STAGES = 1
) (
    /* verilator lint_off UNUSEDSIGNAL */
    input  logic            clk_i,
    input  logic            rst_ni,
    input  logic            en_i,
    /* verilator lint_on UNUSEDSIGNAL */
    input  logic [BITS-1:0] data_i,
    output logic [BITS-1:0] data_o
);
  genvar s;
  for (s = 0; s <= STAGES; s++) begin : g_tap
    logic [BITS-1:0] data;
    if (s == 0) begin : g_input
      assign data = data_i;
    end else begin : g_register
      always_ff @(posedge clk_i) begin
        if (!rst_ni) data <= '0;
        else if (en_i) data <= g_tap[s-1].data;
      end
    end
  end
  assign data_o = g_tap[STAGES].data;
endmodule
