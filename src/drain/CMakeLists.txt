unhitch_folder(drain STATIC
    SOURCES drain.c host_linux.c intake.c ledger.c nest.c sites.c spike_rule.c stream.c timebase.c
    USES uh_writer)
