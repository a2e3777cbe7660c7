# The interposer that `record --memory` preloads, with a copy of the recorder. It exports only what
# it interposes, and brings no library into the program but libm.
unhitch_folder(preload MODULE USES unhitch_static m)
set_target_properties(uh_preload PROPERTIES OUTPUT_NAME unhitch-preload)
target_compile_options(uh_preload PRIVATE -fasynchronous-unwind-tables)
target_link_options(uh_preload PRIVATE -static-libgcc LINKER:--exclude-libs,ALL,-z,now)
