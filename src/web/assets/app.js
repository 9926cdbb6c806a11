// What every page of a signed-in person does.

import "./forms.js";
import "./suggestions.js";
import "./uploads.js";
