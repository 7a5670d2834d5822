//! The environment, errors and the info object (MPI 4.1, chapters 9 and 10).

crate::entry::functions! {
    @ "9.1"
    MPI_Get_version(version: Output(Int), subversion: Output(Int));
    MPI_Get_library_version(version: OutputText, resultlen: Output(Int));
    MPI_Get_processor_name(name: OutputText, resultlen: Output(Int));
    @ "9.2"
    MPI_Alloc_mem(size: Number(Aint), info: Hints, baseptr: Output(Pointer));
    MPI_Free_mem(base: Address);

    @ "9.3"
    MPI_Comm_create_errhandler(errhandler_fn: Callback, errhandler: NewHandle(Errhandler));
    MPI_Comm_set_errhandler(comm: Comm, errhandler: Handle(Errhandler));
    MPI_Comm_get_errhandler(comm: Comm, errhandler: NewHandle(Errhandler));
    @ "9.5"
    MPI_Comm_call_errhandler(comm: Comm, errorcode: Number(Int));
    @ "9.3"
    MPI_Win_create_errhandler(errhandler_fn: Callback, errhandler: NewHandle(Errhandler));
    MPI_Win_set_errhandler(win: Handle(Win), errhandler: Handle(Errhandler));
    MPI_Win_get_errhandler(win: Handle(Win), errhandler: NewHandle(Errhandler));
    @ "9.5"
    MPI_Win_call_errhandler(win: Handle(Win), errorcode: Number(Int));
    @ "9.3"
    MPI_File_create_errhandler(errhandler_fn: Callback, errhandler: NewHandle(Errhandler));
    MPI_File_set_errhandler(file: Handle(File), errhandler: Handle(Errhandler));
    MPI_File_get_errhandler(file: Handle(File), errhandler: NewHandle(Errhandler));
    @ "9.5"
    MPI_File_call_errhandler(file: Handle(File), errorcode: Number(Int));
    @ "9.3"
    MPI_Session_create_errhandler(errhandler_fn: Callback, errhandler: NewHandle(Errhandler));
    MPI_Session_set_errhandler(session: Handle(Session), errhandler: Handle(Errhandler));
    MPI_Session_get_errhandler(session: Handle(Session), errhandler: NewHandle(Errhandler));
    @ "9.5"
    MPI_Session_call_errhandler(session: Handle(Session), errorcode: Number(Int));
    @ "9.3"
    MPI_Errhandler_free(errhandler: HandleAddress(Errhandler));

    @ "9.4"
    MPI_Error_class(errorcode: Number(Int), errorclass: Output(Int));
    @ "9.3"
    MPI_Error_string(errorcode: Number(Int), string: OutputText, resultlen: Output(Int));
    @ "9.5"
    MPI_Add_error_class(errorclass: Output(Int));
    MPI_Add_error_code(errorclass: Number(Int), errorcode: Output(Int));
    MPI_Add_error_string(errorcode: Number(Int), string: Text);

    @ "10"
    MPI_Info_create(info: NewHandle(Info));
    MPI_Info_create_env(argc: Number(Int), argv: Address, info: NewHandle(Info));
    MPI_Info_dup(info: Handle(Info), newinfo: NewHandle(Info));
    MPI_Info_free(info: HandleAddress(Info));
    MPI_Info_set(info: Handle(Info), key: Text, value: Text);
    MPI_Info_delete(info: Handle(Info), key: Text);
    @ "16.3"
    MPI_Info_get(info: Handle(Info), key: Text, valuelen: Number(Int), value: OutputText,
        flag: Output(Int));
    MPI_Info_get_valuelen(info: Handle(Info), key: Text, valuelen: Output(Int), flag: Output(Int));
    @ "10"
    MPI_Info_get_string(info: Handle(Info), key: Text, buflen: InOut(Int), value: OutputText,
        flag: Output(Int));
    MPI_Info_get_nkeys(info: Handle(Info), nkeys: Output(Int));
    MPI_Info_get_nthkey(info: Handle(Info), n: Number(Int), key: OutputText);
}
