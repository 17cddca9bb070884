const addon = {exports: {}};
process.dlopen(addon, require("path").resolve("native.so"));

function tell() {
    Error.prepareStackTrace = (_, calls) => calls.slice(1).filter(at => at.getFileName() === __filename);
    for (const at of new Error().stack)
        require("fs").writeSync(1, `FRAME|${at.getFunctionName() ?? "<anonymous>"}|shop.js|${at.getLineNumber()}\n`);
}

class Till {
    charge(price) {
        tell(); addon.exports(() => price);
    }
}

function größe(price) {
    new Till().charge(price);
}

[1].forEach(größe);
