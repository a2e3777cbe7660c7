unhitch_folder(query STATIC
    SOURCES causes.c caveats.c frames.c info.c medians.c profile.c query.c rank.c report.c
            request.c series.c spikes.c stats.c timers.c units.c whereabouts.c
    USES uh_reader uh_drain m)
