// Runs a BIN file under rp2040js, with UART0 on stdin and stdout: node rp2040.cjs FILE.
// It adds what rp2040js lacks: a boot ROM, hard faults, SYSRESETREQ, and waking with interrupts
// masked. An unaligned or unmapped access is a fault, as on the chip.
const { readFileSync } = require("node:fs");
const { RP2040 } = require("rp2040js");

const STAGE = 0x20041f00, AIRCR = 0xd0c, HARD_FAULT = 3, BATCH = 20000;
const chip = new RP2040();
const { core, clock, ppb } = chip;
const uart = chip.uart[0];
let received = [], sent = [], faulted = false, restarting = true;

function boot() {
    Object.assign(core, { PM: false, IPSR: 0, currentMode: 0, waiting: false, VTOR: 0 });
    Object.assign(core, { enabledInterrupts: 0, pendingSystick: false });
    ppb.reset();
    chip.sram.set(chip.flash.subarray(0, 256), STAGE - 0x20000000);
    Object.assign(core, { SP: STAGE, LR: 0, PC: STAGE });
    restarting = false;
}

const ignore = () => {};
const report = (_, text) => {
    faulted ||= /invalid memory|undefined address|not implemented yet/.test(text);
};
chip.logger = { debug: ignore, info: ignore, warn: report, error: report };
chip.onBreak = () => {
    faulted = true;
};
for (const [name, mask] of [["Uint16", 1], ["Uint32", 3]]) {
    for (const access of [`read${name}`, `write${name}`]) {
        core[access] = (address, value) => {
            faulted ||= (address & mask) !== 0;
            return chip[access](address, value);
        };
    }
}
const writeSystemRegister = ppb.writeUint32.bind(ppb);
ppb.writeUint32 = (offset, value) => {
    restarting ||= offset === AIRCR && value === 0x05fa0004;
    writeSystemRegister(offset, value);
};
uart.onByte = (byte) => sent.push(byte);

// Returns whether the core has more to do.
function run() {
    for (let i = 0; i < BATCH; i++) {
        if (restarting) {
            boot();
        }
        if (received.length && uart.enabled && uart.rxFIFO.empty) {
            received.splice(0, 16).forEach((byte) => uart.feedByte(byte));
        }
        if (core.waiting) {
            if (!core.pendingSystick && !(core.pendingInterrupts & core.enabledInterrupts)) {
                return false;
            }
            Object.assign(core, { waiting: false, interruptsUpdated: true });
        }
        const pc = core.PC;
        clock.tick((core.executeInstruction() * 1e9) / chip.clkSys);
        if (faulted) {
            core.PC = pc;
            core.exceptionEntry(HARD_FAULT);
            faulted = false;
        }
    }
    return true;
}

// Time stands still while the core sleeps, so only a byte from the host wakes it.
let busy = false;
function work() {
    busy = run();
    if (sent.length) {
        process.stdout.write(Buffer.from(sent.splice(0)));
    }
    if (busy) {
        setImmediate(work);
    }
}

chip.flash.set(readFileSync(process.argv[2]));
process.stdin.on("data", (bytes) => {
    received.push(...bytes);
    if (!busy) {
        work();
    }
});
work();
