extern "C" void load_table()
{
    throw 5;
}
