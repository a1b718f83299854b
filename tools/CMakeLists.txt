fxsim_program(fxsim USES fxsim_explore fxsim_rtl)
