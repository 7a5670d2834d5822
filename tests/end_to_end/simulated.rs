//! The real HIP on the simulated driver, and NVIDIA's driver where an engine has mounted it.

use std::fs;

use misfire::build::engine::read_only_mount;
use misfire::machine::sources::checkout;

use crate::sandbox::*;

const BEYOND: &str = "skipped(beyond the simulated driver)";

fn programs_run_on(platform: &str) {
    let sandbox = Sandbox::with(&[]);
    for file in ["transfers.c", "launches.hip"] {
        let source = checkout().join("tests/programs/simulated").join(file);
        sandbox.write(file, &fs::read_to_string(source).unwrap());
    }
    let hipcc = "hipcc launches.hip";
    let programs = [
        (
            "transfers",
            "cc -D__HIP_PLATFORM_AMD__ transfers.c -lamdhip64",
            "success(output=\"600 transfers\")",
        ),
        ("never-launches", hipcc, "success"),
        ("prints", hipcc, "success(kernel-not-run)"),
        ("exits-at-once", hipcc, "success(kernel-not-run)"),
        ("still-queued", hipcc, "success(kernel-not-run)"),
        ("checks", hipcc, BEYOND),
    ];
    let entry = |(name, build, _): &(&str, &str, &str)| {
        format!(
            "[[scenario]]\nname = '{name}'\nbuild = '{build}'\nrun = 'env -i ./a.out {name}'\n\
             ranks = 1\nplatforms = ['{platform}']\n"
        )
    };
    sandbox.write("misfire.toml", &String::from_iter(programs.iter().map(entry)));
    let run = ["run", "--platform", platform, "--filter=own/*", "--out=run.json"];
    let printed = sandbox.misfire(&run).exits(1);
    for (name, _, outcome) in programs {
        assert_eq!(sandbox.outcome("run.json", &format!("own/{name}")), outcome, "{printed}");
    }
    assert_says(
        &printed,
        "own/prints: success(kernel-not-run): the simulated driver did not run the kernel `store`",
    );
}

#[test]
#[ignore = "needs `cargo xtask test`"]
#[cfg(target_arch = "x86_64")]
fn host_code_is_tested_and_a_kernel_is_never_a_plain_success() {
    programs_run_on("rocm-5-sim");
}

#[test]
#[ignore = "needs `cargo xtask test`"]
#[cfg(target_arch = "x86_64")]
fn the_run_measures_what_needs_no_kernel_and_never_passes_for_a_gpu() {
    let run = real_manifest("rocm-5-sim");
    assert_eq!((&run["gpu_present"], &run["gpus"]), (&false.into(), &serde_json::json!({})));
    assert_eq!(run["libraries"]["driver"]["version"], "simulated driver");
    let mut measured = 0;
    for scenario in misfire_catalog::scenarios().iter().filter(|it| it.needs_gpu) {
        let Some(outcome) = run["results"][&scenario.id]["outcome"].as_str() else { continue };
        measured += usize::from(!outcome.starts_with("skipped"));
        let depends_on_a_kernel = ["illegal-address", "/kernel=", "Kernel/valid"];
        if depends_on_a_kernel.iter().any(|word| scenario.id.contains(word)) {
            assert_eq!(outcome, BEYOND, "{}", scenario.id);
        }
    }
    assert!(measured >= 90, "{measured}");

    let sandbox = Sandbox::with(&[]);
    let manifest = real_manifest_path("rocm-5-sim");
    let label = "rocm-5-sim (simulated driver)";
    assert_says(&sandbox.misfire(&["diff", "rocm-5", &manifest]).exits(1), label);
    assert_says(&sandbox.misfire(&["diff", "rocm-5-sim", "rocm-7-sim"]).exits(1), label);
    assert_says(&sandbox.misfire(&["explain", "hipMemcpy"]).exits(0), label);
    assert_says(&sandbox.misfire(&["repro", "hip/memory/hipFree/twice"]).exits(0), label);
    let explanation = sandbox.misfire(&["explain", "hipErrorInvalidPitchValue"]).exits(0);
    assert_says(&explanation, "which is only on the simulated driver");
    sandbox.misfire(&["report", &manifest, "--out=report"]).exits(0);
    assert_says(&fs::read_to_string(sandbox.path("report/index.html")).unwrap(), label);
    let with_gpu = sandbox.misfire(&["ci", "--gpu", "--platform=rocm-5-sim"]).exits(2);
    assert_says(&with_gpu, "rocm-5-sim simulates its driver, so it uses no GPU");
}

/// A copy of the image's own library stands for the host's, in the place where each engine puts it.
#[test]
#[ignore = "needs `cargo xtask test`"]
fn a_mounted_cuda_driver_is_loaded_rather_than_the_images() {
    let (sandbox, image) = (Sandbox::with(&[]), image("cuda-12"));
    let mut read = engine().run();
    read.args([&image, "sh", "-c", "cat /usr/lib/*-linux-gnu/libcuda.so.1"]);
    fs::write(sandbox.path("driver"), read.output().unwrap().stdout).unwrap();
    for place in ["/.singularity.d/libs/libcuda.so.1", "/usr/lib64/libcuda.so.535.1.2"] {
        let mut run = engine().run();
        run.args([
            "--network=none",
            "--mount",
            &read_only_mount(&sandbox.path("driver"), place).unwrap(),
        ]);
        run.args([
            "--mount",
            &read_only_mount(&provided("MISFIRE_TEST_UNPACKED"), "/misfire").unwrap(),
        ]);
        let script = "/misfire/bin/misfire run --host --filter '*/cuInit/valid' --out /tmp/run.json; cat /tmp/run.json";
        let printed = run.args([&image, "sh", "-ec", script]).exits(0);
        assert_says(&printed, &format!("\"path\": \"{place}\""));
        assert!(!printed.contains("-linux-gnu/nvidia/current/libcuda"), "{printed}");
    }
}

#[cfg(target_arch = "x86_64")]
mod full_tier {
    #[test]
    #[ignore = "needs `cargo xtask test --tier full`"]
    fn host_code_is_tested_on_hip_6_and_7() {
        super::programs_run_on("rocm-6-sim");
        super::programs_run_on("rocm-7-sim");
    }
}
