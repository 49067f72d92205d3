// Usage: node compile.js <tsconfig>
// `tsc` for the app in the current folder, with the app's own TypeScript. It prints the errors in the
// app's files and in Breakwater's declarations. `skipLibCheck` would pass over those too, and without
// it most of the time goes on other packages' declarations.
import { createRequire } from 'node:module';

const ts = createRequire(`${process.cwd()}/`)('typescript');
const { config } = ts.readConfigFile(process.argv[2], (file) => ts.sys.readFile(file));
const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());
const program = ts.createProgram(fileNames, options);

const errors = program
  .getSourceFiles()
  .filter(({ fileName }) => !/\/node_modules\/(?!breakwater\/)/.test(fileName))
  .flatMap((file) => [
    ...program.getSyntacticDiagnostics(file),
    ...program.getSemanticDiagnostics(file),
    ...program.emit(file).diagnostics,
  ]);
process.stdout.write(
  ts.formatDiagnostics(
    [...program.getOptionsDiagnostics(), ...errors],
    ts.createCompilerHost(options),
  ),
);
