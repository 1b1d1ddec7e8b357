// For the AI SDK's `useChat`, in browsers and Node. It needs only the client.
export { type LoadChatOptions, type LoadedChat, loadChat } from "./ai-sdk/load.ts";
export { type ChatTransportOptions, chatTransport } from "./ai-sdk/transport.ts";
