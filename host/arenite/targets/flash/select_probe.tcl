# Makes OpenOCD use the probe whose serial number is in $arenite_probe. It must come before the
# board's scripts, since some of those open the probe themselves.
if {[llength [info commands {adapter serial}]]} {
    adapter serial $arenite_probe
} else {
    # In OpenOCD 0.11 each driver has its own command, which exists only once a script has chosen
    # that driver. So it is given at the last moment, as `init` is about to open the probe.
    rename init arenite_init
    proc init {} {
        rename init {}
        rename arenite_init init
        switch [adapter name] {
            cmsis-dap { cmsis_dap_serial $::arenite_probe }
            ft232r { ft232r_serial_desc $::arenite_probe }
            ftdi - hla - kitprog - presto { [adapter name]_serial $::arenite_probe }
            jlink - st-link - xds110 { [adapter name] serial $::arenite_probe }
            default { adapter serial $::arenite_probe }
        }
        init
    }
}
