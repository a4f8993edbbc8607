// Everything that web/page/src/glue.rs imports.
export { expose } from './api';
export { Editor } from './editor';
export { moveFocus } from './keyboard';
export { highlight, setFunctionNames, setTables } from './language';
export * from './learn';
export { animateMoves, rememberPlaces } from './motion';
