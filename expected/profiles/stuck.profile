# The geometry "stuck": the qemu profile, and the 3s that each transfer, flush and reset waits.
append 3050ms
write  3050ms
read   3050ms
flush  3100ms
reset  3100ms
manage   50ms
report   50ms
stall   100ms
