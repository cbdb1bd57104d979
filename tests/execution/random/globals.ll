@table = internal constant [4 x i32] [i32 7, i32 0, i32 -1, i32 65536]
@private = internal global [4 x i32] zeroinitializer
@shared = addrspace(3) global [4 x i32] undef
