# `make run` boots one firmware three times under QEMU: with an empty slot for updates, with the image
# of a retrained model in it, and with an image whose download was cut short.
PYTHON = python
SLOT = 0x00200000
CFLAGS = -O2 -Wall -Wextra -mthumb -mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard \
	-ffunction-sections -fdata-sections -DSLOT=$(SLOT)
LDFLAGS = --specs=nano.specs --specs=rdimon.specs \
	-Wl,--gc-sections,-u,vectors,--section-start=.vectors=0,-Tdata=0x20000000
BOOT = qemu-system-arm -M mps2-an386 -display none -semihosting -kernel build/firmware.elf

build/firmware.elf: ../shapes/shapes.tflite main.c
	arenite compile $< --core cortex-m4 --updatable -o build/model
	arm-none-eabi-gcc $(CFLAGS) -I build/model main.c ../shapes/start.c build/model/*.[cS] $(LDFLAGS) -o $@

build/update.bin: build/firmware.elf
	$(PYTHON) ../shapes/make_model.py build/retrained.tflite 1 2
	arenite compile build/retrained.tflite --update build/model --name shapes -o $@

build/cut.bin: build/update.bin
	head -c 2000 $< > $@

.PHONY: run
run: build/update.bin build/cut.bin
	$(BOOT)
	$(BOOT) -device loader,file=build/update.bin,addr=$(SLOT)
	$(BOOT) -device loader,file=build/cut.bin,addr=$(SLOT)
