// Everything that web/page/src/glue.rs imports.
export { expose } from './api';
export { Drafts } from './drafts';
export { Editor } from './editor';
export { moveFocus, revealSelection } from './keyboard';
export { highlight, setFunctionNames, setTables } from './language';
export * from './learn';
export { makeLink, packLink, takeLink, unpackLink } from './link';
export { animateMoves, rememberPlaces } from './motion';
export { saveOffline } from './offline';
export { savePicture } from './picture';
export * from './present';
export { loadRecord, markReplay, saveRecord, watchStorage } from './storage';
export { acceptFiles, copyText, download } from './transfer';
