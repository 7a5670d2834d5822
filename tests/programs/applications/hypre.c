/* Solves Poisson's equation with hypre's algebraic multigrid, and with its structured one. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <HYPRE_struct_ls.h>
#include <stdio.h>

/* Each rank has a square of the grid, above the last rank's. */
enum { SIDE = 16, CELLS = SIDE * SIDE, POINTS = 5 };
static int offsets[POINTS][2] = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
static int rank, size;

static double weight(int cell, int point) {
    int x = cell % SIDE + offsets[point][0], y = rank * SIDE + cell / SIDE + offsets[point][1];
    if (x < 0 || x >= SIDE || y < 0 || y >= size * SIDE) return 0;
    return point == 0 ? 4 : -1;
}

static void algebraic(void) {
    int first = rank * CELLS, last = first + CELLS - 1, steps;
    HYPRE_IJMatrix matrix;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix);
    for (int row = first; row <= last; row++) {
        for (int point = 0; point < POINTS; point++) {
            int one = 1, column = row + offsets[point][0] + SIDE * offsets[point][1];
            double value = weight(row - first, point);
            if (value != 0) HYPRE_IJMatrixSetValues(matrix, 1, &one, &row, &column, &value);
        }
    }
    HYPRE_IJMatrixAssemble(matrix);
    void *a, *parts[2];
    HYPRE_IJMatrixGetObject(matrix, &a);
    HYPRE_IJVector vectors[2];
    for (int i = 0; i < 2; i++) {
        HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vectors[i]);
        HYPRE_IJVectorSetObjectType(vectors[i], HYPRE_PARCSR);
        HYPRE_IJVectorInitialize(vectors[i]);
        HYPRE_IJVectorAssemble(vectors[i]);
        HYPRE_IJVectorGetObject(vectors[i], &parts[i]);
        HYPRE_ParVectorSetConstantValues(parts[i], i);
    }

    HYPRE_Solver solver;
    double residual;
    HYPRE_BoomerAMGCreate(&solver);
    HYPRE_BoomerAMGSetup(solver, a, parts[1], parts[0]);
    HYPRE_BoomerAMGSolve(solver, a, parts[1], parts[0]);
    HYPRE_BoomerAMGGetNumIterations(solver, &steps);
    HYPRE_BoomerAMGGetFinalRelativeResidualNorm(solver, &residual);
    if (rank == 0) printf("BoomerAMG: %d steps, residual %.6e\n", steps, residual);
    HYPRE_BoomerAMGDestroy(solver);
    for (int i = 0; i < 2; i++) HYPRE_IJVectorDestroy(vectors[i]);
    HYPRE_IJMatrixDestroy(matrix);
}

static void structured(void) {
    int lower[] = {0, rank * SIDE}, upper[] = {SIDE - 1, rank * SIDE + SIDE - 1}, steps;
    HYPRE_StructGrid grid;
    HYPRE_StructGridCreate(MPI_COMM_WORLD, 2, &grid);
    HYPRE_StructGridSetExtents(grid, lower, upper);
    HYPRE_StructGridAssemble(grid);
    HYPRE_StructStencil stencil;
    HYPRE_StructStencilCreate(2, POINTS, &stencil);
    for (int point = 0; point < POINTS; point++) HYPRE_StructStencilSetElement(stencil, point, offsets[point]);
    HYPRE_StructMatrix matrix;
    HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
    HYPRE_StructMatrixInitialize(matrix);
    for (int point = 0; point < POINTS; point++) {
        double values[CELLS];
        for (int cell = 0; cell < CELLS; cell++) values[cell] = weight(cell, point);
        HYPRE_StructMatrixSetBoxValues(matrix, lower, upper, 1, &point, values);
    }
    HYPRE_StructMatrixAssemble(matrix);
    HYPRE_StructVector vectors[2];
    for (int i = 0; i < 2; i++) {
        HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &vectors[i]);
        HYPRE_StructVectorInitialize(vectors[i]);
        HYPRE_StructVectorSetConstantValues(vectors[i], i);
        HYPRE_StructVectorAssemble(vectors[i]);
    }

    HYPRE_StructSolver solver;
    double residual;
    HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &solver);
    HYPRE_StructPFMGSetLogging(solver, 1);
    HYPRE_StructPFMGSetup(solver, matrix, vectors[1], vectors[0]);
    HYPRE_StructPFMGSolve(solver, matrix, vectors[1], vectors[0]);
    HYPRE_StructPFMGGetNumIterations(solver, &steps);
    HYPRE_StructPFMGGetFinalRelativeResidualNorm(solver, &residual);
    if (rank == 0) printf("PFMG: %d steps, residual %.6e\n", steps, residual);
    HYPRE_StructPFMGDestroy(solver);
    for (int i = 0; i < 2; i++) HYPRE_StructVectorDestroy(vectors[i]);
    HYPRE_StructMatrixDestroy(matrix);
    HYPRE_StructStencilDestroy(stencil);
    HYPRE_StructGridDestroy(grid);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    HYPRE_Initialize();
    algebraic();
    structured();
    int error = HYPRE_GetError();
    HYPRE_Finalize();
    MPI_Finalize();
    return error != 0;
}
