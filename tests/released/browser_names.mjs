// Prints what the browser's module exports, a name a line, as browser-*.txt have them.
// Usage: node browser_names.mjs FOLDER_OF_TYPESCRIPT windrow.d.ts

import { createRequire } from "node:module";

const [typescript, entry] = process.argv.slice(2);
const ts = createRequire(import.meta.url)(typescript);
const program = ts.createProgram([entry], { strict: true, target: ts.ScriptTarget.ES2022, types: [] });
const checker = program.getTypeChecker();
const exported = checker
  .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)))
  .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol));
const names = new Set();

const isOurs = (symbol) =>
  !symbol.declarations?.some((node) => program.isSourceFileDefaultLibrary(node.getSourceFile()));

/** The members, arguments and words of a type, but for those that another export lists. */
function addParts(path, type, isExport = false) {
  if (!isExport && exported.includes(type.aliasSymbol ?? type.symbol)) {
    return;
  }
  if (type.isStringLiteral()) {
    names.add(`${path}="${type.value}"`);
  } else if (type.isUnionOrIntersection()) {
    type.types.forEach((part) => addParts(path, part));
  } else if (type.symbol?.name === "Promise") {
    addParts(path, checker.getAwaitedType(type) ?? checker.getTypeArguments(type)[0]);
  } else if (type.flags & ts.TypeFlags.Object && !checker.isArrayLikeType(type)) {
    for (const member of type.getProperties().filter(isOurs)) {
      names.add(`${path}.${member.name}`);
      addParts(`${path}.${member.name}`, checker.getTypeOfSymbol(member).getNonNullableType());
    }
    for (const call of type.getCallSignatures()) {
      call.parameters.forEach((argument, place) => {
        const at = `${path}(${place}: ${argument.name})`;
        names.add(at);
        addParts(at, checker.getTypeOfSymbol(argument).getNonNullableType());
      });
      addParts(`${path}()`, call.getReturnType());
    }
  }
}

for (const symbol of exported) {
  names.add(symbol.name);
  const isType = symbol.flags & ts.SymbolFlags.Type;
  const type = isType ? checker.getDeclaredTypeOfSymbol(symbol) : checker.getTypeOfSymbol(symbol);
  addParts(symbol.name, type, true);
}
console.log([...names].sort().join("\n"));
