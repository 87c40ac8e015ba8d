# Any working drive, a shingled disk included. `zonetest profile` measures tighter bounds.
append 500ms
write  500ms
read   500ms
flush     5s
reset     5s
manage   30s  # finishing a zone may fill it
report    2s
stall  100ms
