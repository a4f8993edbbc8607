// Everything that web/page/src/glue.rs imports.
export * from './address';
export { expose } from './api';
export { draftsOf } from './drafts';
export * from './keyboard';
export { makeLink, takeLink } from './link';
export { animateMoves, rememberPlaces } from './motion';
export { saveOffline } from './offline';
export { savePicture } from './picture';
export { jumpTo, revealSelection, showLessonPlace } from './scroll';
export * from './sql';
export { discard, loadRecord, markReplay, saveProgress, watchStorage } from './storage';
export * from './transfer';
