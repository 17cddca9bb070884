public class Shop {
    static native int fault();

    static void tell() {
        var stack = new Throwable().getStackTrace();
        for (var at : java.util.Arrays.copyOfRange(stack, 1, stack.length))
            System.out.println("FRAME|" + at.getClassName() + "." + at.getMethodName() + "|" + at.getFileName()
                               + "|" + at.getLineNumber());
    }

    static int charge(int last) {
        if (last == 0) return 1;
        tell(); return fault();
    }

    static int price(int last) {
        return charge(last) + 1;
    }

    static int checkout(int last) {
        return price(last) + 2;
    }

    public static void main(String[] rounds) {
        System.load(new java.io.File("native.so").getAbsolutePath());
        for (int i = Integer.parseInt(rounds[0]); i > 0; i--)
            checkout(0);
        checkout(1);
    }
}
