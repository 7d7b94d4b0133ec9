# `make run` builds the firmware for a micro:bit, which has 16 KB of RAM, and runs it under QEMU.
PYTHON = python
CFLAGS = -O2 -Wall -Wextra -mthumb -mcpu=cortex-m0 -ffunction-sections -fdata-sections
LDFLAGS = --specs=nano.specs --specs=rdimon.specs \
	-Wl,--gc-sections,-u,vectors,--section-start=.vectors=0 \
	-Wl,-Tdata=0x20000000,--section-start=.stack=0x20004000
SOURCES = main.c ../shapes/start.c

build/camera.elf: build/camera.tflite $(SOURCES)
	arenite compile $< --core cortex-m0 --stream-input --optimize ram -o build/model
	arm-none-eabi-gcc $(CFLAGS) -I build/model $(SOURCES) $$(find build/model -name '*.[cS]') \
		$(LDFLAGS) -o $@

build/camera.tflite: ../shapes/make_model.py
	mkdir -p build
	$(PYTHON) $< $@ 10

.PHONY: run
run: build/camera.elf
	qemu-system-arm -M microbit -display none -semihosting -kernel $<
