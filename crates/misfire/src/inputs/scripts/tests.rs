use std::fs;

use misfire_protocol::Api;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const RING: &str = "// A ring, größe.
// ranks: 3 2
int got = -1, next = (rank + 1) % size; /* why */
MPI_Status status;
TEST(MPI_Sendrecv(&rank, 1, MPI_INT32_T, next, 0, &got, 1, MPI_INT32_T, MPI_ANY_SOURCE, 0, comm, &status));
for (int i = 0; i < 2; i++) EXPECT(got == status.MPI_SOURCE);
";

fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Scenario>> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(name), bytes).unwrap();
    fs::write(dir.path().join("._ring.c"), [0, 255]).unwrap();
    let catalog =
        Project::at(dir.path()).catalog_with(&Folders { folders: vec![dir.path().into()] })?;
    Ok(catalog.scenarios().iter().filter(|it| it.id.starts_with("mpi/own/")).cloned().collect())
}

#[test]
fn a_file_gives_a_scenario_for_each_number_of_ranks_however_it_was_saved() {
    let clean = load("ring.c", RING).unwrap();
    let ids = Vec::from_iter(clean.iter().map(|it| (&*it.id, it.ranks)));
    let id = "mpi/own/MPI_Sendrecv/valid,ring";
    assert_eq!(ids, [(id, 2), (&format!("{id},ranks=3"), 3)]);
    assert_eq!(clean[0].description, "A ring, größe.");
    for saved in [
        format!("\u{feff}{}", RING.replace('\n', "\r\n")),
        RING.replace('\n', "\r"),
        RING.trim_end().into(),
    ] {
        assert_eq!(load("ring.c", saved).unwrap()[0].script, clean[0].script);
    }
}

#[test]
fn a_setting_is_honoured_or_refused_and_prose_is_left_alone() {
    let settings = |header: &str| {
        let loaded = load("a.c", format!("{header}\nTEST(MPI_Barrier(comm));"));
        loaded.map(|all| {
            Vec::from_iter(all[0].settings.iter().map(|(name, value)| format!("{name}={value}")))
                .join(" ")
        })
    };
    for header in ["// setting: A_b=x,^y", "/* Setting = A_b = 'x,^y' */", "// settings: A_b=x,^y"]
    {
        assert_eq!(settings(header).unwrap(), "A_b=x,^y", "{header}");
    }
    assert_eq!(settings("// Setting: a ring of two").unwrap(), "");
    for header in [
        "// setting: A_b x",
        "// setting: export A_b=x",
        "// setting: --mca pml x",
        "// setting A_b=x",
        "// env: A_b=x",
        "// setting: A=1 B=2",
        "// setting: A=1\n// setting: A=2",
        "int a; // setting: A=1",
    ] {
        assert!(settings(header).is_err(), "{header}");
    }
}

#[test]
fn a_fortran_file_has_the_same_header_and_is_named_after_its_first_tested_call() {
    let text = "! A barrier.\r\n! ranks: 3\r\n! setting: A_b=1\r\ninteger :: n\r\n\
                n = 1\r\nCALL MPI_BARRIER(MPI_COMM_WORLD, &\r\n  IERROR ) ! why";
    let loaded = &load("b.f90", text).unwrap()[0];
    assert_eq!(loaded.id, "mpi/own/MPI_Barrier/valid,b,ranks=3");
    assert!(loaded.is_fortran && loaded.settings["A_b"] == "1");
    assert_eq!(loaded.script.matches("call returned").count(), 1);
    for (text, why) in [
        ("program a\nend program", "b.f90:1:1"),
        ("integer :: n", "tests nothing"),
        ("call MPI_Barrier(MPI_COMM_WORLD, ierr)", "`ierror` as its last"),
        ("call MPI_Barrier(MPI_COMM_WORLD, ierror); n = 1", "a line of its own"),
    ] {
        assert!(format!("{:#}", load("b.f90", text).unwrap_err()).contains(why), "{text}");
    }
}

#[test]
fn any_spelling_of_the_number_of_ranks_is_honoured_or_refused() {
    let ranks = |header: &str| {
        let loaded = load("a.c", format!("{header}\nTEST(MPI_Barrier(comm));"));
        loaded.map(|all| all[0].ranks).map_err(|error| format!("{error:#}"))
    };
    for header in [
        "/* ranks: 3 */",
        "// ranks = 3",
        "//Ranks=3;",
        "/// ranks 3",
        "// 3 ranks.",
        "/** A ring.\n * ranks: 3\n **/",
        "/* A licence. */\n// ranks: 3",
    ] {
        assert_eq!(ranks(header), Ok(3), "{header}");
    }
    for header in
        ["// rank 0 sends", "// rank = 0 sends", "// sums over ranks", "int a; // ranks: all"]
    {
        assert_eq!(ranks(header), Ok(2), "{header}");
    }
    for (header, why) in [
        ("// ranks = three", "from 1 to 16"),
        ("/* np=3 */", "the keys are"),
        ("// num_ranks: 3", "the keys are"),
        ("// A ring. Ranks: 3", "on a line of its own"),
        ("int a; /* ranks: 3 */", "before the first statement"),
    ] {
        assert!(ranks(header).is_err_and(|it| it.contains(why)), "{header}");
    }
}

#[test]
fn a_mistake_is_named_with_its_file_line_and_column() {
    for (from, to, place, words) in [
        ("MPI_Sendrecv", "MPI_Sendrcv", "5:6", "did you mean `MPI_Sendrecv`?"),
        ("MPI_ANY_SOURCE", "MPI_ANY_SORCE", "5:73", "did you mean `MPI_ANY_SOURCE`?"),
        (", &status", "", "5:6", "has 12 parameters, not 11"),
        ("got ==", "gott ==", "6:36", "did you mean `got`?"),
        ("status;", "status", "5:1", "expected `;`, found `TEST`"),
        ("MPI_Status", "MPI_status", "4:1", "did you mean `MPI_Status`?"),
        ("next =", "got =", "3:15", "declared twice"),
        ("next =", "rank =", "3:15", "is set for every script"),
        ("-1", "1.5", "3:11", "numbers are whole"),
        ("*/", "", "3:41", "never ends"),
        ("3 2", "0", "2:4", "from 1 to 16"),
        ("ranks: 3 2", "intent: wrong", "2:4", "`erroneous`"),
        ("ranks: 3 2", "intent: erroneous MPI_ERR_RNK", "2:22", "did you mean `MPI_ERR_RANK`?"),
        ("MPI_Status status;", "#include <mpi.h>", "4:1", "inside of `main`"),
        ("status;", "status; MPI_Init(NULL, NULL);", "4:20", "has been initialised"),
        ("status;", "status; printf(\"é\");", "4:20", "SHOW"),
        ("TEST(MPI", "while (got) TEST(MPI", "5:13", "cannot hold a TEST"),
        ("TEST(", "(", "1:1", "tests nothing"),
        ("-1", &"(".repeat(100_000), "3:60", "nests more than"),
        ("-1", &"1 + ".repeat(100_000), "3:403", "nests more than"),
    ] {
        let message = format!("{:#}", load("ring.c", RING.replacen(from, to, 1)).unwrap_err());
        assert!(
            message.contains(&format!("ring.c:{place}: ")) && message.contains(words),
            "{message}"
        );
    }
    let refusal = |name, bytes: &[u8]| format!("{:#}", load(name, bytes).unwrap_err());
    assert!(refusal("a ring.c", RING.as_bytes()).contains("part of an id"));
    assert!(refusal("ring.c", b"\xff\xfe/\0").contains("UTF-8"));
    assert!(refusal("ring.c", &[b' '; 2 << 20]).contains("limit of 1 MiB"));
    assert!(refusal("ring.txt", RING.as_bytes()).contains("no script"));
}

#[test]
fn every_built_in_script_would_be_accepted_from_a_file() {
    for scenario in
        misfire_catalog::scenarios().iter().filter(|it| it.api == Api::Mpi && !it.is_fortran)
    {
        let script = misfire_script::parse(&scenario.script).unwrap();
        assert_eq!(check_names(&script, &[], &Mpi), Ok(()), "{}", scenario.id);
    }
}

fn pieces() -> Vec<&'static str> {
    let of_ring = RING.split_inclusive([' ', '(', ')', ',', ';', '\n']);
    let more = "{ } [ ] ? : * & ++ += \" ' /* // \\ . é \u{0} 0x 99999999999999999999 if else while THREADS(2) sizeof unsigned";
    of_ring.chain(more.split(' ')).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_script_is_refused_at_a_place_in_it_or_else_has_a_reproducer(
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::option::of(prop::sample::select(pieces()))), 1..4),
    ) {
        let mut parts = Vec::from_iter(RING.split_inclusive([' ', '(', ')', ',', ';', '\n']));
        for (place, insertion) in edits {
            let at = place.index(parts.len());
            match insertion {
                Some(piece) => parts.insert(at, piece),
                None => drop(parts.remove(at)),
            }
        }
        let source = parts.concat();
        match parse("ring", &source) {
            Ok(scenarios) => prop_assert!(misfire_script::as_function_body(&scenarios[0].script, |_| true).is_ok()),
            Err(mistake) => prop_assert!(mistake.line_and_column(&source).0 <= source.lines().count()),
        }
    }

    #[test]
    fn no_text_makes_the_parser_panic(source in "\\PC{0,40}") {
        prop_assert!(parse("noise", &source).is_err_and(|it| source.is_char_boundary(it.offset)));
    }
}
