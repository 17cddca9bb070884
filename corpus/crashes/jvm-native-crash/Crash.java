public class Crash {
    static native int update(long totals);

    static int step(int round, int last) {
        return round == last ? update(0) : round & 3;
    }

    static int batch(int round, int last) {
        return step(round, last) + 1;
    }

    /** With enough rounds the two methods above are compiled, and keep no frame pointer. */
    public static void main(String[] arguments) {
        System.loadLibrary("native");
        int last = Integer.parseInt(arguments[0]);
        for (int round = 0; round <= last; round++)
            batch(round, last);
    }
}
