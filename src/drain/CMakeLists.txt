unhitch_folder(drain STATIC SOURCES spike_rule.c USES uh_writer)
