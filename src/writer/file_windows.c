#include "writer/file.h"

#include "writer/system_windows.h"

enum {
    MOST_AT_ONCE = 16 << 20,
    FULL_SIZE_INFORMATION = 7,
};

/* FILE_FS_FULL_SIZE_INFORMATION, from the driver kit. */
typedef struct volume_sizes {
    int64_t clusters;
    int64_t available_to_caller;
    int64_t available;
    uint32_t sectors_per_cluster;
    uint32_t bytes_per_sector;
} volume_sizes;

typedef LONG NTAPI query_volume(HANDLE file, uintptr_t status[2], void *out, ULONG size, int what);

/* No program for Windows closes handles that are not its own, so one id does for all. */
bool uh_file_identify(int fd, uh_file_id *id)
{
    (void)fd;
    *id = (uh_file_id){0};
    return true;
}

/* GetDiskFreeSpaceEx would want the folder's path, and open that for each write. */
uint64_t uh_file_free_bytes(int fd)
{
    query_volume *query = (query_volume *)uh_system_function(UH_QUERY_VOLUME);
    HANDLE file = LongToHandle(fd);
    uintptr_t status[2];
    volume_sizes v;
    if (!query || GetFileType(file) != FILE_TYPE_DISK ||
        query(file, status, &v, sizeof v, FULL_SIZE_INFORMATION) != 0)
        return 0;
    return (uint64_t)v.available_to_caller * v.sectors_per_cluster * v.bytes_per_sector;
}

int uh_file_write(int fd, uh_span bytes)
{
    DWORD count;
    for (size_t done = 0; done < bytes.size; done += count) {
        DWORD portion = (DWORD)uh_min((int64_t)(bytes.size - done), MOST_AT_ONCE);
        if (!WriteFile(LongToHandle(fd), bytes.data + done, portion, &count, NULL))
            return uh_last_errno();
    }
    return 0;
}
