/* Solves Poisson's equation with several of PETSc's preconditioners, and saves the solution. */
#include <petscdmda.h>
#include <petscksp.h>

enum { SIDE = 24 };

static PetscErrorCode assemble(DM grid, Mat matrix) {
    DMDALocalInfo own;
    PetscCall(DMDAGetLocalInfo(grid, &own));
    for (PetscInt j = own.ys; j < own.ys + own.ym; j++) {
        for (PetscInt i = own.xs; i < own.xs + own.xm; i++) {
            MatStencil points[] = {{0, j, i}, {0, j, i - 1}, {0, j, i + 1}, {0, j - 1, i}, {0, j + 1, i}};
            PetscScalar weights[] = {4.1, -1, -1, -1, -1};
            PetscCall(MatSetValuesStencil(matrix, 1, points, 5, points, weights, INSERT_VALUES));
        }
    }
    PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode solve(Mat matrix, Vec load, Vec solution, PCType type) {
    KSP solver;
    PC preconditioner;
    PetscInt steps;
    PetscReal norm;
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
    PetscCall(KSPSetOperators(solver, matrix, matrix));
    PetscCall(KSPGetPC(solver, &preconditioner));
    PetscCall(PCSetType(preconditioner, type));
    PetscCall(KSPSolve(solver, load, solution));
    PetscCall(KSPGetIterationNumber(solver, &steps));
    PetscCall(VecNorm(solution, NORM_2, &norm));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: %d steps, norm %.10f\n", type, (int)steps, norm));
    return KSPDestroy(&solver);
}

int main(int argc, char **argv) {
    DM grid;
    Mat matrix;
    Vec load, solution;
    PetscViewer file;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_STAR,
                           SIDE, SIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
    PetscCall(DMSetUp(grid));
    PetscCall(DMCreateMatrix(grid, &matrix));
    PetscCall(assemble(grid, matrix));
    PetscCall(DMCreateGlobalVector(grid, &load));
    PetscCall(VecDuplicate(load, &solution));
    /* Every rank adds to the first rank's entry, so that assembly has something to send. */
    PetscCall(VecSetValue(load, 0, 1, ADD_VALUES));
    PetscCall(VecAssemblyBegin(load));
    PetscCall(VecAssemblyEnd(load));

    PCType types[] = {PCBJACOBI, PCASM, PCGAMG, PCREDUNDANT};
    for (int i = 0; i < 4; i++) PetscCall(solve(matrix, load, solution, types[i]));

    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, "solution", FILE_MODE_WRITE, &file));
    PetscCall(VecView(solution, file));
    PetscCall(PetscViewerDestroy(&file));
    PetscCall(VecDestroy(&solution));
    PetscCall(VecDestroy(&load));
    PetscCall(MatDestroy(&matrix));
    PetscCall(DMDestroy(&grid));
    return PetscFinalize();
}
