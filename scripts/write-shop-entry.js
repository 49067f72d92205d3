// The last step of the build. It writes the two files that `breakwater/modules` resolves to.
//
// Node links a whole graph of ES modules before it runs any of them. With a static import of the
// shop, an app on Nest 11 would get a link error before a check could say what is wrong. So these
// files check first, and load the shop afterwards. An ES module that loads another late must list
// the names that it passes on, and they are copied here from the shop's index.
import { readFileSync, writeFileSync } from 'node:fs';
import ts from 'typescript';

const FOLDER = new URL('../dist/modules/', import.meta.url);
const CHECK = '../server/shop-packages.js';

const index = readFileSync(new URL('index.js', FOLDER), 'utf8');
const names = ts
  .createSourceFile('index.js', index, ts.ScriptTarget.Latest)
  .statements.flatMap((statement) => {
    const list = ts.isExportDeclaration(statement) ? statement.exportClause : undefined;
    if (list && ts.isNamedExports(list)) return list.elements.map(({ name }) => name.text);
    throw new Error('src/modules/index.ts may only have statements like `export { A } from`.');
  });

writeFileSync(
  new URL('checked.js', FOLDER),
  `import { checkShopPackages } from '${CHECK}';
checkShopPackages();
export const { ${names.join(', ')} } = await import('./index.js');
`,
);
// `require` cannot load a module that has a top-level await.
writeFileSync(
  new URL('checked.cjs', FOLDER),
  `require('${CHECK}').checkShopPackages();
module.exports = require('./index.js');
`,
);
