import { App as Chat } from './ai-sdk.jsx';

export { format } from './ai-sdk.jsx';
export const App = (props) => <Chat {...props} throttle={50} />;
