# A device that QEMU or the guest's kernel emulates. The medians hold on a busy host without KVM.
append  50ms
write   50ms
read    50ms
flush  100ms
reset  100ms
manage  50ms
report  50ms
stall  100ms
