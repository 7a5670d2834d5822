//! Users' CMake, Make and Python projects and their sites' modules, with the tarball's misfire.

use std::process::Command;

use misfire::machine::sources::checkout;

use crate::in_image::{with_both_mpis, with_compilers};
use crate::sandbox::*;

fn with_example() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    Command::new("cp")
        .arg("-R")
        .arg(checkout().join("examples/cmake"))
        .arg(sandbox.path(""))
        .exits(0);
    sandbox
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn one_option_puts_a_cmake_projects_mpi_tests_under_the_checker() {
    let sandbox = with_example();
    let more = r#"add_test(plain sh -c [[test "$#:$1" = "2:a;b"]] sh "a;b" "")
        add_test(old-form mpiexec -n 2 sh -c [[test "$#:$1" = "2:a;b" && exec ./halo]] sh "a;b" "")
        enable_testing()"#;
    sandbox.edit("cmake/CMakeLists.txt", "enable_testing()", &format!("enable_testing()\n{more}"));
    sandbox
        .write("bare/CMakeLists.txt", "cmake_minimum_required(VERSION 3.19)\nproject(bare NONE)");
    let script = "cd /tmp; cmake -S /mounted/cmake -B b; cmake --build b
        nm b/halo | grep -q misfire_mpi_check; ctest --test-dir b; echo BARE
        cmake b -DMISFIRE_CHECK=ON; cmake --build b; ctest --test-dir b --output-on-failure || echo exit $?
        cmake -S /mounted/bare -B c -DMISFIRE_CHECK=ON -DCMAKE_PROJECT_INCLUDE=/misfire/share/cmake/misfire/misfireConfig.cmake || true
        export PKG_CONFIG_PATH=/misfire/share/pkgconfig; echo version $(pkg-config --modversion misfire)
        mpicc -DHAVE_MISFIRE $(pkg-config --cflags misfire) /mounted/cmake/halo.c";
    let printed = with_compilers("openmpi-5", &sandbox.path(""), script).exits(0);
    for part in [
        "0 tests failed out of 4",
        "Tests that run under misfire check: 3",
        "1 tests failed out of 4",
        "mixed-types (Failed)",
        "[type-signature]",
        "halo.c:",
        "MISFIRE_CHECK is on, but no test",
        &format!("version {}", misfire::VERSION),
    ] {
        assert_says(&printed, part);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_test_that_its_target_launches_is_checked_and_one_that_is_incomplete_fails() {
    let sandbox = Sandbox::with(&[]);
    let top = r#"cmake_minimum_required(VERSION 3.29)
        project(launched C)
        find_package(MPI REQUIRED)
        find_package(misfire REQUIRED)
        link_libraries(MPI::MPI_C)
        enable_testing()
        add_subdirectory(inner)
        set_property(TARGET late PROPERTY TEST_LAUNCHER $<$<BOOL:1>:mpiexec> -n 2)
        add_executable(serial /programs/portable.c)
        add_test(NAME serial COMMAND serial =no_data)
        set(CMAKE_TEST_LAUNCHER ${MPIEXEC_EXECUTABLE} -n 2)
        add_executable(early /programs/portable.c)
        add_test(NAME right COMMAND early =threads)
        add_test(NAME wrong COMMAND early =no_data)
        add_test(NAME open COMMAND early =untested)
        set_tests_properties(open PROPERTIES PASS_REGULAR_EXPRESSION ".*")"#;
    sandbox.write("CMakeLists.txt", top);
    let inner =
        "add_test(NAME late COMMAND late =no_data)\nadd_executable(late /programs/portable.c)";
    sandbox.write("inner/CMakeLists.txt", inner);
    let script = "cd /tmp; cmake -S /mounted -B b -DMISFIRE_CHECK=ON -DMISFIRE_CHECK_OPTIONS=--target=mpich-4
        cmake --build b; ctest --test-dir b --output-on-failure || true";
    let printed = with_compilers("openmpi-5", &sandbox.path(""), script).exits(0);
    for part in [
        "Tests that run under misfire check: 4",
        "3 tests failed out of 5",
        "late (Failed)",
        "wrong (Failed)",
        "open (Failed)",
        "ranks 0-1: MPI_Alltoallv",
        "the check is incomplete",
    ] {
        assert_says(&printed, part);
    }
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn what_init_writes_runs_a_projects_tests_and_fails_with_them() {
    let sandbox = with_example();
    sandbox.write(
        "make/Makefile",
        "halo: halo.c\n\tmpicc $< -o $@\ncheck: halo\n\tmpiexec -n 3 ./halo\n",
    );
    std::fs::copy(sandbox.path("cmake/halo.c"), sandbox.path("make/halo.c")).unwrap();
    let test =
        "from mpi4py import MPI\ndef test_size():\n    assert not MPI.COMM_WORLD.size != 2\n";
    sandbox.write("python/tests/test_size.py", test);
    // Without the leave that these tests usually give Open MPI.
    let script = "unset OMPI_ALLOW_RUN_AS_ROOT PRTE_MCA_rmaps_default_mapping_policy; cp -R /mounted /tmp/all
        for kind in cmake:mpich make:openmpi python:openmpi; do cd /tmp/all/${kind%:*}; misfire init
            for round in 1 2; do
                misfire run --host --mpi /usr/bin/mpiexec.${kind#*:} --out /tmp/run.json
                sed -i 's/ != / == /' $(find . -name '*.c' -o -name '*.py')
            done
        done";
    let printed = with_compilers("openmpi-5", &sandbox.path(""), script).exits(0);
    assert_eq!(printed.matches("1 scenario: 1 passed").count(), 3, "{printed}");
    for name in ["ctest", "make-check", "pytest"] {
        assert_says(&printed, &format!("own/{name}: abort"));
    }
}

/// `modulefile` is a file's extension and its text, and `load` the command that reads it.
fn assert_a_diff_names_the_module(image: &str, (extension, text): (&str, &str), load: &str) {
    let sandbox = Sandbox::with(&[]);
    for version in ["1.0", "2.0"] {
        sandbox.write(
            format!("modules/hwloc/{version}{extension}"),
            &text.replace("VERSION", version),
        );
    }
    let script = format!(
        "cd /tmp; for version in 1.0 2.0; do (
            mkdir -p apps/$version/lib; cp /usr/lib/*/libhwloc.so.?? apps/$version/lib
            eval \"$(MODULEPATH=/mounted/modules {load} sh load hwloc/$version)\"
            misfire run --host --filter {OFF_BY_ONE} --out $version.json
        ); done
        grep libhwloc.so 2.0.json; misfire diff 1.0.json 2.0.json || true"
    );
    let printed = with_both_mpis(image, "openmpi-5", &sandbox.path(""), &script).exits(0);
    assert_says(&printed, r#"": "module/hwloc""#);
    let row = printed.lines().find(|line| line.contains("1.0 -> 2.0")).expect(&printed);
    assert_says(row, "module/hwloc");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_diff_of_two_site_stacks_names_the_module_that_a_library_came_from() {
    let tcl = "#%Module\nset root /tmp/apps/VERSION\nprepend-path LD_LIBRARY_PATH $root/lib\n";
    assert_a_diff_names_the_module("test-compilers", ("", tcl), "modulecmd");
}

mod full_tier {
    use super::*;

    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn so_it_does_under_lmod() {
        let lua = "local root = \"/tmp/apps/VERSION\"\nprepend_path(\"LD_LIBRARY_PATH\", pathJoin(root, \"lib\"))\n";
        let lmod = "/usr/share/lmod/lmod/libexec/lmod";
        assert_a_diff_names_the_module("test-cluster", (".lua", lua), lmod);
    }
}
