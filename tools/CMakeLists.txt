fxsim_program(fxsim USES fxsim_explore)
