/** Ends the JVM in the way that the first argument names. */
public class Crash {
    static native void giveUp();

    static native void misuse();

    public static void main(String[] arguments) {
        System.loadLibrary("native");
        switch (arguments[0]) {
            case "heap" -> System.out.println(new long[1 << 24].length);
            case "give-up" -> giveUp();
            case "misuse" -> misuse();
            default -> throw new IllegalStateException();
        }
    }
}
