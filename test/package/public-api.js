// Prints every name that the package exports, with its kind, and the public members of each class.
// After a deliberate change, update the snapshot with: node test/package/public-api.js --write
import { writeFileSync } from 'node:fs';
import ts from 'typescript';
import { ROOT } from '../../scripts/root.js';

const ENTRY_POINTS = {
  breakwater: `${ROOT}/src/index.ts`,
  'breakwater/modules': `${ROOT}/src/modules/index.ts`,
  'breakwater/testing': `${ROOT}/src/testing/index.ts`,
};

const KINDS = {
  class: ts.SymbolFlags.Class,
  function: ts.SymbolFlags.Function,
  const: ts.SymbolFlags.Variable,
  enum: ts.SymbolFlags.Enum,
  namespace: ts.SymbolFlags.Module,
  type: ts.SymbolFlags.Type,
};

/** Leaves other packages unread, which is much faster. Members inherited from them are not listed. */
function createProgram() {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
  const host = ts.createCompilerHost(options);
  host.resolveModuleNameLiterals = (literals, importer) =>
    literals.map(({ text }) =>
      text.startsWith('.')
        ? ts.resolveModuleName(text, importer, options, host)
        : { resolvedModule: undefined },
    );
  return ts.createProgram(Object.values(ENTRY_POINTS), options, host);
}

const program = createProgram();
const checker = program.getTypeChecker();
const byName = (a, b) => a.name.localeCompare(b.name, 'en');
const exportsOf = (module) => checker.getExportsOfModule(module).toSorted(byName);

function publicMembersOf(type, prefix = '') {
  const isPublic = ({ valueDeclaration: member }) =>
    member &&
    !ts.isPrivateIdentifier(member.name) &&
    !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  return checker
    .getPropertiesOfType(type)
    .filter(isPublic)
    .toSorted(byName)
    .map(({ name, flags }) => `${prefix}${name}${flags & ts.SymbolFlags.Method ? '()' : ''}`);
}

function describeExport(exported) {
  const isAlias = exported.flags & ts.SymbolFlags.Alias;
  const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
  const kind = Object.keys(KINDS).find((name) => symbol.flags & KINDS[name]);
  const isTypeOnly = exported.declarations.some(ts.isTypeOnlyExportDeclaration);
  const members = [];
  if (kind === 'namespace') members.push(...exportsOf(symbol).map(({ name }) => name));
  if (kind === 'class') {
    if (!isTypeOnly) members.push(...publicMembersOf(checker.getTypeOfSymbol(symbol), 'static '));
    members.push(...publicMembersOf(checker.getDeclaredTypeOfSymbol(symbol)));
  }
  return [`${isTypeOnly ? 'type' : kind} ${exported.name}`, ...members.map((one) => `  ${one}`)];
}

const text = Object.entries(ENTRY_POINTS)
  .map(([name, file]) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(file));
    return [`# ${name}`, ...exportsOf(module).flatMap(describeExport), ''].join('\n');
  })
  .join('\n');

if (process.argv.includes('--write')) writeFileSync(`${ROOT}/test/package/public-api.txt`, text);
else process.stdout.write(text);
