
// One thread runs the whole group.
#undef BARRIER
#define BARRIER()
#define EACH_ITEM                                                                                            \
  for (u32 lane = 0; item->lane = lane, item->fault.x = launch.first_item[0] + lane % GROUP_x,               \
           item->fault.y = launch.first_item[1] + lane / GROUP_x % GROUP_y,                                  \
           item->fault.z = launch.first_item[2] + lane / GROUP_x / GROUP_y,                                  \
           lane < GROUP_x * GROUP_y * GROUP_z;                                                               \
       lane++)
