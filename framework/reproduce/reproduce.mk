# SPDX-License-Identifier: GPL-2.0-or-later
# program.c embeds the template of the reproducers.
$(BUILD)/obj/framework/reproduce/program.o: $(wildcard framework/reproduce/template/*.c.in)
