# The geometry "stuck": the qemu profile, and the 6s that each transfer, flush and reset waits.
append 6050ms
write  6050ms
read   6050ms
flush  6100ms
reset  6100ms
manage   50ms
report   50ms
stall   100ms
