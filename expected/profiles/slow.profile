# The geometry "slow": the qemu profile, and the 20ms that each transfer, flush and reset waits.
append  70ms
write   70ms
read    70ms
flush  120ms
reset  120ms
manage  50ms
report  50ms
stall  100ms
