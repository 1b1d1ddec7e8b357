export { codeactRecipe } from "./python/codeact-recipe.ts";
export { pythonSettingsSchema } from "./python/settings.ts";
export { startPython } from "./python/start-python.ts";
