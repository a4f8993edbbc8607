// Everything that web/page/src/glue.rs imports.
export { expose } from './api';
export { Drafts } from './drafts';
export { Editor } from './editor';
export { moveFocus, revealSelection } from './keyboard';
export { highlight, setFunctionNames, setTables } from './language';
export * from './learn';
export { makeLink, takeLink } from './link';
export { animateMoves, rememberPlaces } from './motion';
export { acceptFiles, copyText } from './transfer';
